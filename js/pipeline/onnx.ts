// Writes the few messages of onnx.proto that a pipeline needs.

import { PbfWriter } from 'pbf';
import type { Tensor, TensorType, ValueInfo } from '../core/types.js';

/** The version of the standard operators in a pipeline. */
const OPSET = 24;
const IR_VERSION = 12;

/** The domain of the stages, which engine/import/signal lowers. */
export const STAGE_DOMAIN = 'pulsify';

/** An attribute, tagged with its type in onnx.proto. */
export type Attribute =
  | { type: 'FLOAT' | 'INT'; value: number }
  | { type: 'FLOATS' | 'INTS'; value: readonly number[] }
  | { type: 'STRING'; value: string | Uint8Array }
  | { type: 'STRINGS'; value: readonly (string | Uint8Array)[] }
  | { type: 'TENSOR'; value: Tensor };

export interface Node {
  name: string;
  domain: string;
  op: string;
  inputs: string[];
  outputs: string[];
  attributes: Map<string, Attribute>;
}

export interface Graph {
  inputs: ValueInfo[];
  constants: Map<string, Tensor>;
  nodes: Node[];
  outputs: string[];
}

const FIELDS = {
  model: { irVersion: 1, producerName: 2, graph: 7, opsetImport: 8, metadataProps: 14 },
  entry: { key: 1, value: 2 },
  opset: { domain: 1, version: 2 },
  graph: { node: 1, name: 2, initializer: 5, input: 11, output: 12 },
  node: { input: 1, output: 2, name: 3, opType: 4, attribute: 5, domain: 7 },
  attribute: { name: 1, type: 20, FLOAT: 2, INT: 3, STRING: 4, TENSOR: 5, FLOATS: 7, INTS: 8, STRINGS: 9 },
  tensor: { dims: 1, dataType: 2, name: 8, rawData: 9 },
  valueInfo: { name: 1, type: 2 },
  type: { tensorType: 1, elemType: 1, shape: 2 },
  shape: { dim: 1, dimValue: 1, dimParam: 2 },
} as const;

const ATTRIBUTE_TYPES = { FLOAT: 1, INT: 2, STRING: 3, TENSOR: 4, FLOATS: 6, INTS: 7, STRINGS: 8 } as const;

/** TensorProto.DataType, by the name that the API gives each type. */
export const DATA_TYPES: Readonly<Record<TensorType, number>> = {
  float32: 1,
  uint8: 2,
  int8: 3,
  uint16: 4,
  int16: 5,
  int32: 6,
  int64: 7,
  bool: 9,
  float16: 10,
  float64: 11,
  uint32: 12,
  uint64: 13,
};

/** The graph as the bytes of a ModelProto. */
export function encodeModel(graph: Graph, sampleRate?: number): Uint8Array {
  const pbf = new PbfWriter();
  pbf.writeVarintField(FIELDS.model.irVersion, IR_VERSION);
  pbf.writeStringField(FIELDS.model.producerName, 'pulsify');
  pbf.writeMessage(FIELDS.model.graph, writeGraph, graph);
  pbf.writeMessage(FIELDS.model.opsetImport, writeOpset, { domain: '', version: OPSET });
  pbf.writeMessage(FIELDS.model.opsetImport, writeOpset, { domain: STAGE_DOMAIN, version: 1 });
  pbf.writeMessage(FIELDS.model.metadataProps, writeEntry, { key: 'infer_outputs', value: 1 });
  if (sampleRate) pbf.writeMessage(FIELDS.model.metadataProps, writeEntry, { key: 'sample_rate', value: sampleRate });
  return pbf.finish();
}

function writeEntry({ key, value }: { key: string; value: number }, pbf: PbfWriter): void {
  pbf.writeStringField(FIELDS.entry.key, key);
  pbf.writeStringField(FIELDS.entry.value, String(value));
}

function writeOpset({ domain, version }: { domain: string; version: number }, pbf: PbfWriter): void {
  pbf.writeStringField(FIELDS.opset.domain, domain);
  pbf.writeVarintField(FIELDS.opset.version, version);
}

function writeGraph(graph: Graph, pbf: PbfWriter): void {
  pbf.writeStringField(FIELDS.graph.name, 'pipeline');
  for (const node of graph.nodes) pbf.writeMessage(FIELDS.graph.node, writeNode, node);
  for (const [name, tensor] of graph.constants) {
    pbf.writeMessage(FIELDS.graph.initializer, writeTensor, { name, tensor });
  }
  for (const input of graph.inputs) pbf.writeMessage(FIELDS.graph.input, writeInput, input);
  for (const output of graph.outputs) pbf.writeMessage(FIELDS.graph.output, writeOutput, output);
}

function writeNode(node: Node, pbf: PbfWriter): void {
  for (const input of node.inputs) pbf.writeStringField(FIELDS.node.input, input);
  for (const output of node.outputs) pbf.writeStringField(FIELDS.node.output, output);
  pbf.writeStringField(FIELDS.node.name, node.name);
  pbf.writeStringField(FIELDS.node.opType, node.op);
  pbf.writeStringField(FIELDS.node.domain, node.domain);
  for (const attribute of node.attributes) pbf.writeMessage(FIELDS.node.attribute, writeAttribute, attribute);
}

function writeAttribute([name, { type, value }]: [string, Attribute], pbf: PbfWriter): void {
  pbf.writeStringField(FIELDS.attribute.name, name);
  pbf.writeVarintField(FIELDS.attribute.type, ATTRIBUTE_TYPES[type]);
  const field = FIELDS.attribute[type];
  if (type === 'TENSOR') return pbf.writeMessage(field, writeTensor, { name, tensor: value });
  for (const item of [value].flat()) {
    if (typeof item === 'string') pbf.writeStringField(field, item);
    else if (typeof item !== 'number') pbf.writeBytesField(field, item);
    else if (type === 'INT' || type === 'INTS') pbf.writeVarintField(field, item);
    else pbf.writeFloatField(field, item);
  }
}

function writeTensor({ name, tensor: { type, dims, data } }: { name: string; tensor: Tensor }, pbf: PbfWriter): void {
  for (const dim of dims) pbf.writeVarintField(FIELDS.tensor.dims, dim);
  pbf.writeVarintField(FIELDS.tensor.dataType, DATA_TYPES[type]);
  pbf.writeStringField(FIELDS.tensor.name, name);
  pbf.writeBytesField(FIELDS.tensor.rawData, new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
}

/** An output declares only its name: `infer_outputs` has the engine fill in the rest. */
function writeOutput(name: string, pbf: PbfWriter): void {
  pbf.writeStringField(FIELDS.valueInfo.name, name);
}

function writeInput(input: ValueInfo, pbf: PbfWriter): void {
  pbf.writeStringField(FIELDS.valueInfo.name, input.name);
  pbf.writeMessage(FIELDS.valueInfo.type, writeType, input);
}

function writeType(input: ValueInfo, pbf: PbfWriter): void {
  pbf.writeMessage(FIELDS.type.tensorType, writeTensorType, input);
}

function writeTensorType({ type, dims }: ValueInfo, pbf: PbfWriter): void {
  pbf.writeVarintField(FIELDS.type.elemType, DATA_TYPES[type]);
  pbf.writeMessage(FIELDS.type.shape, writeShape, dims);
}

function writeShape(dims: ValueInfo['dims'], pbf: PbfWriter): void {
  for (const dim of dims) pbf.writeMessage(FIELDS.shape.dim, writeDim, dim);
}

function writeDim(dim: number | string, pbf: PbfWriter): void {
  if (typeof dim === 'number') pbf.writeVarintField(FIELDS.shape.dimValue, dim);
  else pbf.writeStringField(FIELDS.shape.dimParam, dim);
}
