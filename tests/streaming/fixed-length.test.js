// Models that take a window of fixed length, freed of it. The reference is onnxruntime, run on each window in turn.
import { loadModel } from 'pulsify';
import { expectContract, streamThrough } from '../support/contract.js';
import { attention, batchNorm, conv, convTranspose, dense, recurrent, recurrentSequence } from '../support/layers.js';
import { dataType, onnxModel } from '../support/onnx.js';
import { createRandom } from '../support/random.js';
import { runReference, withReference } from '../support/reference.js';
import {
  concatTensors,
  expectClose,
  mapValues,
  randomTensor,
  sliceTensor,
  stackTensors,
  tensor,
} from '../support/tensors.js';

const [CHANNELS, LENGTH, TIME] = [4, 24, 2];
const END = 2 ** 31 - 1;
const culprit = { name: 'culprit' };

/** A model from x, of [1, CHANNELS, length], to y. */
const modelOf = (build, { length = LENGTH, ...options } = {}) =>
  onnxModel((g) => ({ y: build(g, g.input('x', [1, CHANNELS, length])) }), options);

const layer = (g, x, size, attributes) => g.Tanh(conv(g, x, CHANNELS, CHANNELS, [size], attributes));
const cut = (g, x, start, end, step = 1) => g.Slice(x, [start], [end], [TIME], [step]);
const framesFirst = (g, x) => g.Transpose(x, { perm: [0, 2, 1] });
const stepsFirst = (g, x) => g.Transpose(x, { perm: [2, 0, 1] });
const mean = (g, x) => g.GlobalAveragePool(x);

/** Holds each output to the model's result on every window, at the stream's own rate. Returns the outputs. */
async function expectWindows(bytes, { axis = { x: TIME }, size = LENGTH, length = 3 * size + 5, controls = {} } = {}) {
  const model = await loadModel(bytes);
  const pulsed = model.pulsify({ axis, controls });
  const { outputs } = pulsed;
  const hop = outputs[0].rate.in;
  await withReference(bytes, (run) => {
    const onEachWindow = async (inputs) => {
      const results = [];
      for (let at = 0; at + size <= inputs.x.dims[axis.x]; at += hop) {
        const window = mapValues(inputs, (x, name) => sliceTensor(x, axis[name], at, at + size));
        results.push(await run({ ...controls, ...window }));
      }
      const joined = ({ name, type, axis, dims }) => {
        const parts = results.map((result) => result[name]);
        if (parts.length === 0) return tensor(dims.with(axis, 0), 0, type);
        return parts[0].dims.length < dims.length ? stackTensors(parts) : concatTensors(parts, axis);
      };
      return Object.fromEntries(outputs.map((output) => [output.name, joined(output)]));
    };
    return expectContract(pulsed, onEachWindow, { length, shortLengths: [1, size - 1, size, size + 1] });
  });
  for (const handle of [pulsed, model]) handle.dispose();
  return outputs;
}

test.each([
  ['convolutions down to one frame', 2, (g, x) => layer(g, layer(g, layer(g, x, 4, { strides: [2] }), 3), 9)],
  ['a pool that ignores the last frames', 5, (g, x) => layer(g, g.MaxPool(x, { kernel_shape: [5], strides: [5] }), 4)],
  ['a mean over time', 1, (g, x) => mean(g, batchNorm(g, layer(g, x, 3, { dilations: [2] }), CHANNELS))],
  [
    'a dense layer over all frames',
    3,
    (g, x) => g.Softmax(dense(g, g.Flatten(layer(g, x, 3, { strides: [3] })), 32, 5)),
  ],
  ['a product that sums over time', 1, (g, x) => g.MatMul(layer(g, x, 5), g.weights([20, 3]))],
  ['a residual that is cropped', 1, (g, x) => mean(g, g.Add(layer(g, x, 5), cut(g, x, 2, -2)))],
  ['the last frame', 2, (g, x) => g.Gather(layer(g, x, 3, { strides: [2] }), -1n, { axis: TIME })],
  ['the first frame', 1, (g, x) => cut(g, layer(g, x, 3), 0, 1)],
  ['every third frame', 3, (g, x) => mean(g, cut(g, x, 1, -3, 3))],
  ['frames cut into blocks', 6, (g, x) => g.ReduceMax(dense(g, g.Reshape(x, [1, CHANNELS, 4, 6]), 6, 2), [2])],
  [
    'branches of two strides',
    6,
    (g, x) => g.Add(...[2, 3].map((step) => mean(g, layer(g, x, 3, { strides: [step] })))),
  ],
  ['a join of two strides', 2, (g, x) => g.Mul(cut(g, x, 0, END, 2), cut(g, x, 3, 15))],
  ['a join with constant channels', 1, (g, x) => mean(g, g.Concat(x, tensor([1, 2, LENGTH], 0.5), { axis: 1 }))],
  ['a table of positions', 1, (g, x) => mean(g, layer(g, g.Add(x, g.weights([CHANNELS, LENGTH])), 3))],
  ['the mean taken away, then padding', 1, (g, x) => layer(g, g.Sub(x, mean(g, x)), 3, { pads: [1, 1] })],
  ['weights from a softmax over time', 1, (g, x) => g.ReduceSum(g.Mul(x, g.Softmax(layer(g, x, 1))), [TIME])],
  ['attention', 1, (g, x) => attention(g, framesFirst(g, x), 2, 2)],
  ['a reversal', 1, (g, x) => cut(g, x, -1, -END, -1)],
  ['frames picked unevenly', 1, (g, x) => g.Gather(x, [7, 0, 23, 2], { axis: TIME })],
  ['the place of a peak', 1, (g, x) => g.Cast(g.ArgMax(layer(g, x, 3), { axis: TIME }), { to: dataType('float32') })],
  ['the greatest frames', 1, (g, x) => g.TopK(x, [3], { outputs: 2 })[0]],
  ['a GRU over channels', 1, (g, x) => recurrent(g, 'GRU', g.Transpose(x, { perm: [1, 0, 2] }), LENGTH, 3)[1]],
  ['an RNN over channels', 1, (g, x) => recurrent(g, 'RNN', g.Transpose(x, { perm: [1, 0, 2] }), LENGTH, 3)[0]],
  ['a decoder after one frame', 1, (g, x) => convTranspose(g, layer(g, x, LENGTH), CHANNELS, 2, [3])],
])('%s: a result every %d frames', async (_, hop, build) => {
  const [{ rate, latency }] = await expectWindows(modelOf(build));
  expect({ rate, latency }).toEqual({ rate: { in: hop, out: 1 }, latency: LENGTH - 1 });
});

test('several inputs, a control, a batch and several outputs', async () => {
  const bytes = onnxModel((g) => {
    const [x, other] = [g.input('x', [2, CHANNELS, LENGTH]), g.input('other', [2, LENGTH, CHANNELS])];
    const mixed = layer(g, g.Add(g.Mul(x, g.input('gain', [1])), framesFirst(g, other)), 4, { strides: [2] });
    return { mean: mean(g, mixed), scores: dense(g, g.Flatten(mixed), 44, 3) };
  });
  const outputs = await expectWindows(bytes, { axis: { x: TIME, other: 1 }, controls: { gain: tensor([1], 0.7) } });
  expect(outputs.map(({ dims }) => dims)).toEqual([
    [2, CHANNELS, -1],
    [-1, 2, 3],
  ]);
});

test('an output that still runs along time has each frame once, and each window is a stretch of it', async () => {
  const bytes = modelOf((g, x) => layer(g, layer(g, x, 4, { strides: [2] }), 3));
  const model = await loadModel(bytes);
  const x = randomTensor([1, CHANNELS, LENGTH + 20]);
  const { y } = streamThrough(model.pulsify({ axis: { x: TIME } }), { x }, 5);
  expect(y.dims).toEqual([1, CHANNELS, 9 + 10]);
  for (const window of [0, 3, 10]) {
    const expected = await runReference(bytes, { x: sliceTensor(x, TIME, 2 * window, 2 * window + LENGTH) });
    expectClose(sliceTensor(y, TIME, window, window + 9), expected.y);
  }
  model.dispose();
});

test('what windows share is computed once, so the state is far smaller than a window', async () => {
  const build = (g, x) => mean(g, g.ReduceSum(layer(g, x, 100, { strides: [100] }), [1]));
  const model = await loadModel(modelOf(build, { length: 100_000 }));
  expect(model.pulsify({ axis: { x: TIME }, pulse: 100 }).stateBytes).toBeLessThan((100_000 * CHANNELS * 4) / 20);
  model.dispose();
});

test.each([
  ['Conv', /without padding/, (g, x) => layer(g, x, 3, { pads: [1, 1], ...culprit })],
  ['Pad', /without padding/, (g, x) => g.Pad(x, [0, 0, 2, 0, 0, 0], { mode: 'reflect', ...culprit })],
  ['GRU', /stepwise/, (g, x) => recurrentSequence(g, 'GRU', stepsFirst(g, x), CHANNELS, 3, culprit)],
  ['RNN', /stepwise/, (g, x) => recurrentSequence(g, 'RNN', stepsFirst(g, x), CHANNELS, 3, culprit)],
  ['CumSum', /stepwise/, (g, x) => g.CumSum(x, BigInt(TIME), culprit)],
])('%s along the axis is refused by name, with advice', async (op, advice, build) => {
  const model = await loadModel(modelOf(build));
  expect(() => model.pulsify({ axis: { x: TIME } })).toThrow(
    expect.objectContaining({ code: 'NOT_STREAMABLE', op, node: culprit.name, message: expect.stringMatching(advice) }),
  );
  model.dispose();
});

test('inputs of two fixed lengths are refused', async () => {
  const model = await loadModel(onnxModel((g) => ({ y: g.Concat(g.input('a', [3]), g.input('b', [4]), { axis: 0 }) })));
  expect(() => model.pulsify({ axis: { a: 0, b: 0 } })).toThrow(/'b' has 4 frames/);
  model.dispose();
});

/** Layers that keep no frame that they lack, then a head that takes all that are left. */
function randomModel(random, length) {
  const sweep = (left) => {
    const [size, stride, dilation] = [random.integer(1, 4), random.pick([1, 1, 2, 3]), random.pick([1, 1, 2])];
    const frames = Math.floor((left - (size - 1) * dilation - 1) / stride) + 1;
    return { size, frames, attributes: { strides: [stride], dilations: [dilation] } };
  };
  const build = (g, x) => {
    let left = length;
    for (let layers = random.integer(1, 4); layers > 0; layers--) {
      const { size, frames, attributes } = sweep(left);
      if (frames < 1) break;
      const start = random.integer(0, left - frames);
      x = random.pick([
        () => layer(g, x, size, attributes),
        () => g.MaxPool(x, { kernel_shape: [size], ...attributes }),
        () => g.Add(layer(g, x, size, attributes), cut(g, x, start, start + frames)),
        () => g.Mul(layer(g, x, size, attributes), g.Sigmoid(mean(g, x))),
        () => cut(g, x, start, start + frames),
      ])();
      left = frames;
    }
    return random.pick([
      () => mean(g, x),
      () => layer(g, x, left),
      () => dense(g, g.Flatten(random.chance() ? x : framesFirst(g, x)), CHANNELS * left, 3),
    ])();
  };
  return modelOf(build, { length, seed: length });
}

test.each(Array.from({ length: Number(process.env.PULSIFY_WINDOW_MODELS ?? 40) }, (_, seed) => seed))(
  'random model %d gives its result for every window',
  async (seed) => {
    const random = createRandom(seed);
    const size = random.integer(1, 30);
    await expectWindows(randomModel(random, size), { size, length: 2 * size + 40 });
  },
);
