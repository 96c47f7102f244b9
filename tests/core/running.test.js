import { runInNewContext } from 'node:vm';
import { loadModel } from 'pulsify';
import { expectError } from '../support/errors.js';
import { onnxModel } from '../support/onnx.js';
import { runReference } from '../support/reference.js';
import { expectAllClose, randomTensor, tensor } from '../support/tensors.js';
import { filter, mixer } from './models.js';

const [a, b] = [tensor([2], [5, 7]), tensor([2], [1, 2])];
const both = { sum: tensor([2], [6, 9]), difference: tensor([2], [4, 5]) };

test.each('float32 float64 float16 bool int8 int16 int32 int64 uint8 uint16 uint32 uint64'.split(' '))(
  '%s goes in and comes out',
  async (type) => {
    const bytes = onnxModel((g) => ({ y: g.declare(g.Transpose(g.input('x', ['N', 3], type)), type) }));
    const model = await loadModel(bytes);
    expect(model.inputs[0].type).toBe(type);
    expect(model.run({ x: tensor([2, 3], [1, 0, 0, 1, 1, 0], type) }).y).toEqual(
      tensor([3, 2], [1, 1, 0, 1, 0, 0], type),
    );
    expect(model.run({ x: tensor([0, 3], [], type) }).y).toEqual(tensor([3, 0], [], type));
  },
);

test('any byte but zero is true', async () => {
  const model = await loadModel(onnxModel((g) => ({ y: g.declare(g.Not(g.input('x', [3], 'bool')), 'bool') })));
  expect(model.run({ x: tensor([3], [0, 2, 255], 'bool') }).y).toEqual(tensor([3], [1, 0, 0], 'bool'));
});

test('arrays of another realm, and views into larger ones, are taken', async () => {
  const foreign = { ...a, data: runInNewContext('Float32Array.of(5, 7)') };
  const inner = { ...b, data: Float32Array.of(9, 1, 2, 9).subarray(1, 3) };
  expect((await loadModel(mixer)).run({ b: inner, a: foreign })).toEqual(both);
});

test('outputs can be chosen anew at each call', async () => {
  const model = await loadModel(mixer);
  const outputs = ['difference'];
  expect(model.run({ a, b }, { outputs })).toEqual({ difference: both.difference });
  outputs[0] = 'sum';
  expect(model.run({ a, b }, { outputs })).toEqual({ sum: both.sum });
  expect(model.run({ a, b })).toEqual(both);
});

test('a result has a buffer of its own, which later calls leave alone', async () => {
  const model = await loadModel(mixer);
  const first = model.run({ a, b });
  model.run({ a: b, b });
  expect(first).toEqual(both);
  expect(first.sum.data.buffer.byteLength).toBe(8);
});

test('names that mean something to JavaScript are only names', async () => {
  const model = await loadModel(onnxModel((g) => ({ ['__proto__']: g.Neg(g.input('constructor', ['T'])) })));
  const inputs = { constructor: a };
  for (const result of [model.run(inputs), model.pulsify().createSession().push(inputs)]) {
    expect(Object.entries(result)).toEqual([['__proto__', tensor([2], [-5, -7])]]);
  }
});

const lengthwise = {
  streams: (g, x) =>
    g.Add(x, g.Resize(g.Conv(x, g.weights([2, 2, 2]), { strides: [2] }), null, tensor([3], [1, 1, 2]))),
  'cannot stream': (g, x) =>
    g.Sub(g.Reshape(g.Conv(x, g.weights([2, 2, 3])), [1, -1, 4]), g.ReduceMean(x, { keepdims: 1 })),
  'streams up to a mean': (g, x) => {
    const y = g.Tanh(lengthwise.streams(g, x));
    return g.Mul(g.Sub(g.Conv(y, g.weights([2, 2, 3]), { pads: [1, 1] }), g.ReduceMean(y, { axes: [2] })), x);
  },
};
const lengthwiseModel = (kind) =>
  onnxModel((g) => ({ y: lengthwise[kind](g, g.input('x', [1, 2, 'T'])) }), { opset: 17 });

test.each(Object.keys(lengthwise))(
  'a model that %s keeps a bounded number of plans for 1,000 lengths',
  async (kind) => {
    const bytes = lengthwiseModel(kind);
    const model = await loadModel(bytes);
    for (let length = 4; length < 2004; length += 2) model.run({ x: tensor([1, 2, length], 0) });
    expect(model.cachedPlans).toBeLessThanOrEqual(8);
    const x = randomTensor([1, 2, 6]);
    expectAllClose(model.run({ x }), await runReference(bytes, { x }));
  },
);

test.each(Object.keys(lengthwise))('a model that %s gives each new length its result, or its error', async (kind) => {
  const bytes = lengthwiseModel(kind);
  const model = await loadModel(bytes);
  for (const length of [10, 40, 4, 11, 3000, 7, 12, 40]) {
    const x = randomTensor([1, 2, length]);
    if (length % 2) await expectError(() => model.run({ x }), 'INVALID_INPUT', 'shape');
    else expectAllClose(model.run({ x }), await runReference(bytes, { x }));
  }
});

test.each([
  ['no object', [undefined], 'object of tensors'],
  ['a missing input', [{ a }], "'b' is missing"],
  ['an unknown input', [{ a, b, c: a }], /'c'.*'a', 'b'/],
  ['a bare array', [{ a, b: b.data }], 'must be a tensor'],
  ['an unknown type', [{ a, b: { ...b, type: 'float' } }], "'float'"],
  ['another type', [{ a, b: tensor([2], 1, 'int64') }], /'b'.*int64/],
  ['data of another type', [{ a, b: { ...b, data: [1, 2] } }], 'Float32Array'],
  ['too little data', [{ a, b: { ...b, dims: [3] } }], /need 3.*has 2/],
  ['dims that are no sizes', [{ a, b: { ...b, dims: [-1, -2] } }], '[-1, -2]'],
  ['another rank', [{ a, b: { ...b, dims: [1, 2] } }], "'b'"],
  ['lengths that disagree', [{ a, b: tensor([3], 1) }], /\[?3/],
  ['an unknown output', [{ a, b }, { outputs: ['product'] }], /'product'.*'sum'/],
  ['outputs that are no list', [{ a, b }, { outputs: 'sum' }], 'array of names'],
])('%s is refused, and the next run works', async (_, args, word) => {
  const model = await loadModel(mixer);
  await expectError(() => model.run(...args), 'INVALID_INPUT', word);
  expect(model.run({ a, b })).toEqual(both);
});

test('an index out of range names its node', async () => {
  const pick = (g) => ({ y: g.Gather(g.input('x', [2]), g.input('index', [1], 'int64'), { name: 'pick' }) });
  const model = await loadModel(onnxModel(pick));
  const run = (index) => model.run({ x: a, index: tensor([1], index, 'int64') });
  expect(await expectError(() => run(2), 'INVALID_INPUT', 'pick')).toMatchObject({ node: 'pick', op: 'Gather' });
  expect(run(-1).y).toEqual(tensor([1], 7));
});

test('errors take no stack from later calls', async () => {
  const model = await loadModel(filter);
  const wrong = { x: tensor([1, 3, 4], 0) };
  for (let count = 0; count < 5000; count++) await expectError(() => model.run(wrong), 'INVALID_INPUT');
  expect(model.run({ x: tensor([1, 2, 4], 0) }).y.dims).toEqual([1, 3, 4]);
});
