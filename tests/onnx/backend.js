// Runs the conformance cases of the onnx package.
import fs from 'node:fs';
import path from 'node:path';
import { loadModel } from 'pulsify';
import { conformanceFolders } from './conformance.js';
import { dataType, onnx } from '../support/onnx.js';
import { tensor } from '../support/tensors.js';

const TYPES = 'float16 float32 float64 bool int8 int16 int32 int64 uint8 uint16 uint32 uint64'.split(' ');
const typeOf = (number) => TYPES.find((type) => dataType(type) === number);

function readTensor(file) {
  const proto = onnx.TensorProto.decode(fs.readFileSync(file));
  const lists = [proto.floatData, proto.doubleData, proto.int32Data, proto.int64Data, proto.uint64Data];
  const listed = lists
    .find((list) => list.length > 0)
    ?.map((value) => (typeof value === 'object' ? `${value}` : value));
  const result = tensor(proto.dims.map(Number), listed ?? 0, typeOf(proto.dataType));
  new Uint8Array(result.data.buffer).set(proto.rawData);
  return result;
}

/** Every case whose inputs and outputs are plain numeric tensors, as `{ name, folder }`. */
export function backendCases() {
  const isPlain = ({ folder }) => {
    const { graph } = onnx.ModelProto.decode(fs.readFileSync(path.join(folder, 'model.onnx')));
    return [...graph.input, ...graph.output].every(({ type }) => typeOf(type.tensorType?.elemType));
  };
  return conformanceFolders()
    .map((folder) => ({ name: path.basename(folder).replace('test_', ''), folder }))
    .filter(isPlain);
}

function compare(name, actual, expected) {
  const [got, wanted] = [actual, expected].map(({ type, dims }) => `${type}[${dims}]`);
  if (got !== wanted) throw new Error(`'${name}' is ${got}, expected ${wanted}`);
  const isHalf = expected.type === 'float16';
  const [values, references] = [actual, expected].map(({ data }) =>
    isHalf ? new Float16Array(data.buffer, data.byteOffset, data.length) : data,
  );
  const isClose = (a, b) => Math.abs(a - b) <= 1e-5 + (isHalf ? 1e-2 : 1e-3) * Math.abs(b) && Number.isFinite(b);
  const isFloat = expected.type.startsWith('float');
  const at = references.findIndex((b, i) => !Object.is(values[i], b) && !(isFloat && isClose(values[i], b)));
  if (at >= 0) throw new Error(`'${name}' has ${values[at]} at ${at}, expected ${references[at]}`);
}

/** Throws unless the case's model gives its outputs for each of its sets of inputs. */
export async function runCase({ folder }) {
  const model = await loadModel(path.join(folder, 'model.onnx'));
  try {
    for (const set of fs.readdirSync(folder).filter((name) => name.startsWith('test_data_set'))) {
      const read = (kind, index) => readTensor(path.join(folder, set, `${kind}_${index}.pb`));
      const results = model.run(Object.fromEntries(model.inputs.map(({ name }, i) => [name, read('input', i)])));
      model.outputs.forEach(({ name }, i) => compare(name, results[name], read('output', i)));
    }
  } finally {
    model.dispose();
  }
}
