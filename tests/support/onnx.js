// Writes ONNX models tersely:
//
//   const bytes = onnxModel((g) => {
//     const x = g.input('x', [1, 3, 'T']);
//     return { y: g.Relu(g.Conv(x, g.weights([5, 3, 2]), g.weights([5]), { pads: [1, 0] })) };
//   });
//
// `g.AnyOperator(...inputs, attributes?)` adds a node. An input is a wire, null when left out, or a constant: a tensor,
// a number (float32 scalar), a bigint (int64 scalar) or an array (int64 vector). Beside the operator's own attributes,
// `name`, `domain` and `outputs` (a count, which makes the call return an array) describe the node.
import proto from 'onnx-proto';
import { createRandom } from './random.js';
import { randomTensor, tensor, volume } from './tensors.js';

export const { onnx } = proto;
const { AttributeType } = onnx.AttributeProto;

/** ONNX's number for an element type, as Cast's `to` takes it. */
export const dataType = (type) =>
  onnx.TensorProto.DataType[{ float32: 'FLOAT', float64: 'DOUBLE' }[type] ?? type.toUpperCase()];

// JavaScript cannot tell 1 from 1.0, so the attributes that ONNX defines as floats are known by name.
const FLOAT_ATTRIBUTES = new Set(
  `activation_alpha activation_beta alpha beta bias clip cubic_coeff_a epsilon extrapolation_value gamma lambd max min
   momentum ratio scale scales softcap spatial_scale value value_float value_floats`.split(/\s+/),
);

class Wire {
  type = 'float32';
  constructor(name) {
    this.name = name;
  }
}

const isTensor = (value) => ArrayBuffer.isView(value?.data);
const isAttributes = (value) =>
  typeof value === 'object' && value !== null && !(value instanceof Wire || Array.isArray(value) || isTensor(value));

function tensorProto({ type, dims, data }, name) {
  const rawData = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  return { name, dims, dataType: dataType(type), rawData };
}

function valueInfo({ name, type, dims }) {
  const shape = dims && { dim: dims.map((dim) => (typeof dim === 'string' ? { dimParam: dim } : { dimValue: dim })) };
  return { name, type: { tensorType: { elemType: dataType(type), shape } } };
}

function attributeValue(name, value) {
  if (value instanceof Graph) return { type: AttributeType.GRAPH, g: value.toProto() };
  if (isTensor(value)) return { type: AttributeType.TENSOR, t: tensorProto(value) };
  const list = Array.isArray(value);
  const items = list ? value : [value];
  const [kind, one, many, convert] =
    typeof items[0] === 'string'
      ? ['STRING', 's', 'strings', (text) => Buffer.from(text)]
      : FLOAT_ATTRIBUTES.has(name) || items.some((item) => Number(item) % 1)
        ? ['FLOAT', 'f', 'floats', Number]
        : ['INT', 'i', 'ints', Number];
  return list
    ? { type: AttributeType[`${kind}S`], [many]: value.map(convert) }
    : { type: AttributeType[kind], [one]: convert(value) };
}

class Graph {
  inputs = [];
  outputs = [];
  initializers = [];
  nodes = [];

  constructor(build, random, names = { count: 0 }) {
    Object.assign(this, { random, names });
    const operator = (op) => this.node.bind(this, op);
    const g = new Proxy(this, { get: (graph, key) => (/^[A-Z]/.test(String(key)) ? operator(key) : graph[key]) });
    for (const [name, wire] of Object.entries(build(g))) {
      const free = this.nodes.some((node) => node.outputs.includes(wire)) && !this.outputs.includes(wire);
      const { type, dims } = wire;
      this.outputs.push(Object.assign(free ? wire : this.node('Identity', wire), { name, type, dims }));
    }
  }

  /** A graph input. A dim that is a string is open. */
  input(name, dims, type = 'float32') {
    this.inputs.push(this.declare(new Wire(name), type, dims));
    return this.inputs.at(-1);
  }

  /** Sets what the file says of a wire if it is an output. By default that is float32, of any shape. */
  declare(wire, type, dims) {
    return Object.assign(wire, { type, dims });
  }

  /** An initializer. */
  constant(value) {
    if (typeof value === 'number') return this.constant(tensor([], value));
    if (typeof value === 'bigint') return this.constant(tensor([], value, 'int64'));
    if (Array.isArray(value)) return this.constant(tensor([value.length], value, 'int64'));
    const wire = new Wire(`constant_${this.names.count++}`);
    this.initializers.push({ wire, value });
    return wire;
  }

  /** Random weights within ±`scale`. By default they keep a convolution's output about as large as its input. */
  weights(dims, scale = dims.length > 1 ? Math.sqrt(3 / volume(dims.slice(1))) : 0.5) {
    return this.constant(randomTensor(dims, { random: this.random, range: [-scale, scale] }));
  }

  /** The body of an If, Loop or Scan, to pass as an attribute. It may use the outer graph's wires. */
  subgraph(build) {
    return new Graph(build, this.random, this.names);
  }

  node(op, ...operands) {
    const options = isAttributes(operands.at(-1)) ? operands.pop() : {};
    const { name = `${op}_${this.names.count++}`, domain, outputs: count, ...attributes } = options;
    const inputs = operands.map((operand) =>
      operand == null || operand instanceof Wire ? operand : this.constant(operand),
    );
    const outputs = Array.from({ length: count ?? 1 }, (_, index) => new Wire(`${name}_output_${index}`));
    this.nodes.push({ op, name, domain, inputs, outputs, attributes });
    return count === undefined ? outputs[0] : outputs;
  }

  toProto() {
    return {
      name: 'graph',
      input: this.inputs.map(valueInfo),
      output: this.outputs.map(valueInfo),
      initializer: this.initializers.map(({ wire, value }) => tensorProto(value, wire.name)),
      node: this.nodes.map(({ op, name, domain, inputs, outputs, attributes }) => ({
        opType: op,
        name,
        domain,
        input: inputs.map((wire) => wire?.name ?? ''),
        output: outputs.map((wire) => wire.name),
        attribute: Object.entries(attributes)
          .filter(([, value]) => value !== undefined)
          .map(([key, value]) => ({ name: key, ...attributeValue(key, value) })),
      })),
    };
  }
}

/** The bytes of the model that `build` describes. It returns the outputs by name. */
export function onnxModel(build, { opset = 19, seed = 1, domains = {}, metadata = {} } = {}) {
  const model = {
    irVersion: 10,
    opsetImport: Object.entries({ '': opset, ...domains }).map(([domain, version]) => ({ domain, version })),
    metadataProps: Object.entries(metadata).map(([key, value]) => ({ key, value })),
    graph: new Graph(build, createRandom(seed)).toProto(),
  };
  return new Uint8Array(onnx.ModelProto.encode(model).finish());
}

/** A model's graph as text, a node a line, with small constants in place. */
export function printModel(bytes) {
  const { graph } = onnx.ModelProto.decode(bytes);
  const constants = new Map(graph.initializer.map((value) => [value.name, value]));
  const operand = (name) => {
    if (!constants.has(name)) return name;
    const { dims, dataType: type, rawData } = constants.get(name);
    const integers = type === dataType('int64') && rawData.length <= 128;
    return integers ? `{${new BigInt64Array(Uint8Array.from(rawData).buffer)}}` : `weights[${dims}]`;
  };
  const attribute = (value) => {
    const { name, ...fields } = value.toJSON();
    return `${name}=${fields.s ? Buffer.from(value.s) : (fields.i ?? fields.f ?? `[${fields.ints ?? fields.type}]`)}`;
  };
  const dims = ({ type }) => type.tensorType.shape.dim.map((dim) => dim.dimParam || dim.dimValue);
  const call = (node) => `${node.opType}(${[...node.input.map(operand), ...node.attribute.map(attribute)].join(', ')})`;
  return [
    ...graph.input.map((input) => `${input.name}: [${dims(input)}]`),
    ...graph.node.map((node) => `${node.output} = ${call(node)}`),
  ].join('\n');
}
