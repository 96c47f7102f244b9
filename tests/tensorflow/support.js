// The graphs that make_fixtures.py saved, and a writer for those that TensorFlow would never make.
import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import protobuf from 'protobufjs/minimal.js';
import { mapValues, tensor } from '../support/tensors.js';

const folder = new URL('fixtures/', import.meta.url);

export const fixtureNames = readdirSync(folder)
  .filter((file) => file.endsWith('.json'))
  .map((file) => file.replace('.json', ''));

export const readFixtureFile = (path) => readFileSync(new URL(path, folder));
export const readGraph = (name) => gunzipSync(readFixtureFile(`${name}.pb.gz`));

function unpacked({ type, dims, data }) {
  const Elements = tensor([0], 0, type).data.constructor;
  return { type, dims, data: new Elements(new Uint8Array(Buffer.from(data, 'base64')).buffer) };
}

/** A graph with its inputs, TensorFlow's outputs and, if it is meant to stream, the time axis of each input. */
export function readFixture(name) {
  const { inputs, outputs, axis } = JSON.parse(readFixtureFile(`${name}.json`));
  return { bytes: readGraph(name), inputs: mapValues(inputs, unpacked), outputs: mapValues(outputs, unpacked), axis };
}

/** A protobuf message of [field number, value] pairs. A value is an integer, a text or a list of further pairs. */
function message(fields) {
  const writer = protobuf.Writer.create();
  for (const [number, value] of fields) {
    if (typeof value === 'number') writer.uint32(number << 3).int64(value);
    else writer.uint32((number << 3) | 2).bytes(typeof value === 'string' ? Buffer.from(value) : message(value));
  }
  return writer.finish();
}

const shapeOf = (dims) => dims.map((size) => [2, [[1, size]]]);
const [FLOAT, INT32] = [1, 3];

/** Values of attributes, as the fields of an AttrValue. */
export const attribute = {
  text: (value) => [[2, value]],
  integer: (value) => [[3, value]],
  list: (values) => [[1, values.map((value) => [3, value])]],
};

export const placeholder = (name, dims) => [
  name,
  'Placeholder',
  [],
  { dtype: [[6, FLOAT]], shape: [[7, shapeOf(dims)]] },
];

/** An int32 constant of `values`, or with none a float32 one of zeros. `more` are further fields of its tensor. */
export function constant(name, dims, values = [], more = []) {
  const type = values.length > 0 ? INT32 : FLOAT;
  const fields = [[1, type], [2, shapeOf(dims)], ...values.map((value) => [7, value]), ...more];
  return [name, 'Const', [], { dtype: [[6, type]], value: [[8, fields]] }];
}

/** A GraphDef of nodes, each [name, op, inputs, attributes]. */
export function graphOf(nodes) {
  const entry = ([key, value]) => [5, [[1, key], [2, value]]]; // prettier-ignore
  const node = ([name, op, inputs = [], attributes = {}]) => [
    1,
    [[1, name], [2, op], ...inputs.map((input) => [3, input]), ...Object.entries(attributes).map(entry)],
  ];
  return message(nodes.map(node));
}
