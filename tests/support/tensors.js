import { createRandom } from './random.js';

// Under Jest, looking a global up costs far more than the arithmetic of a value.
const { Math, Number, Object } = globalThis;

const ARRAYS = {
  float32: Float32Array,
  float64: Float64Array,
  float16: Uint16Array,
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
  bool: Uint8Array,
};

export const volume = (dims) => dims.reduce((product, dim) => product * dim, 1);

export const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

/** A tensor of `values`: a list, one value for all, or a function of the flat index. */
export function tensor(dims, values, type = 'float32') {
  const data = new ARRAYS[type](volume(dims));
  const convert = type.endsWith('int64') ? BigInt : Number;
  const at = typeof values === 'function' ? values : (index) => (typeof values === 'object' ? values[index] : values);
  for (let index = 0; index < data.length; index++) data[index] = convert(at(index));
  return { type, dims: [...dims], data };
}

/** Uniform values in `range`. Give a `seed`, or a `random` source to draw from. */
export function randomTensor(dims, { seed, random = createRandom(seed), range = [-1, 1], type = 'float32' } = {}) {
  return tensor(dims, () => (type.startsWith('float') ? random.real(...range) : random.integer(...range)), type);
}

/** A copy of the frames from `from` up to `to` on an axis. */
export function sliceTensor({ type, dims, data }, axis, from, to) {
  const inner = volume(dims.slice(axis + 1));
  const run = (to - from) * inner;
  const result = new ARRAYS[type](volume(dims.with(axis, to - from)));
  for (let row = 0; row * run < result.length; row++) {
    const start = (row * dims[axis] + from) * inner;
    result.set(data.subarray(start, start + run), row * run);
  }
  return { type, dims: dims.with(axis, to - from), data: result };
}

/** Joins tensors on an axis, and throws if their other dims differ. */
export function concatTensors(parts, axis) {
  const { type, dims: first } = parts[0];
  const odd = parts.find((part) => String(part.dims.with(axis, 0)) !== String(first.with(axis, 0)));
  if (odd) throw new Error(`cannot join [${first}] and [${odd.dims}] on axis ${axis}`);
  const length = parts.reduce((sum, part) => sum + part.dims[axis], 0);
  const dims = first.with(axis, length);
  const data = new ARRAYS[type](volume(dims));
  for (let row = 0, at = 0; at < data.length; row++) {
    for (const part of parts) {
      const run = volume(part.dims.slice(axis));
      data.set(part.data.subarray(row * run, (row + 1) * run), at);
      at += run;
    }
  }
  return { type, dims, data };
}

/** Joins tensors on a new first axis. */
export const stackTensors = (parts) =>
  concatTensors(
    parts.map(({ type, dims, data }) => ({ type, dims: [1, ...dims], data })),
    0,
  );

/**
 * Throws unless type and dims are the same and every value is within `tolerance` times the largest expected magnitude
 * (or times `scale`, where that is more). Integers, infinities and NaNs must match exactly.
 */
export function expectClose(actual, expected, { tolerance = 1e-4, scale = 0.01, label = 'tensor' } = {}) {
  const [got, wanted] = [actual, expected].map(({ type, dims }) => `${type}[${dims}]`);
  if (got !== wanted) throw new Error(`${label} is ${got}, expected ${wanted}`);
  const inexact = expected.type === 'float32' || expected.type === 'float64';
  const largest = (most, value) => (Number.isFinite(value) ? Math.max(most, Math.abs(value)) : most);
  const allowed = inexact ? tolerance * expected.data.reduce(largest, scale) : 0;
  const differs = (value, index) =>
    !Object.is(value, actual.data[index]) && !(Math.abs(Number(value - actual.data[index])) <= allowed);
  const index = expected.data.findIndex(differs);
  if (index < 0) return;
  const place = expected.dims.map((dim, axis) => Math.floor(index / volume(expected.dims.slice(axis + 1))) % dim);
  throw new Error(`${label} ${got} has ${actual.data[index]} at [${place}], expected ${expected.data[index]}`);
}

/** `expectClose` for every tensor of `expected`, by name. */
export function expectAllClose(actual, expected, { label = 'output', ...options } = {}) {
  for (const name in expected) {
    if (!actual[name]) throw new Error(`${label} '${name}' is missing`);
    expectClose(actual[name], expected[name], { ...options, label: `${label} '${name}'` });
  }
}
