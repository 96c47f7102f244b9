// Faults that other streaming runtimes have had. The names give their trackers' numbers.
import { expectStreams } from '../support/contract.js';
import { conv, convTranspose, recurrentSequence } from '../support/layers.js';
import { onnxModel } from '../support/onnx.js';
import { tensor } from '../support/tensors.js';

async function stream(dims, build, contract) {
  const bytes = onnxModel((g) => ({ y: build(g, g.input('x', dims)) }));
  const [output] = await expectStreams(bytes, { axis: { x: dims.indexOf('T') } }, { length: 200, ...contract });
  return output;
}

test('a bias is added once where frames overlap (tract 2203)', async () => {
  const output = await stream([1, 5, 'T'], (g, x) => convTranspose(g, x, 5, 3, [32], { strides: [16] }));
  expect(output).toMatchObject({ rate: { in: 1, out: 16 }, latency: 0 });
});

test('a first state from ConstantOfShape is not taken again at each frame (tract 2157)', async () => {
  const output = await stream(['T', 1, 3], (g, x) => {
    const shape = g.Concat([1], g.Slice(g.Shape(x), [1], [2]), [7], { axis: 0 });
    return recurrentSequence(g, 'GRU', x, 3, 7, { first: [g.ConstantOfShape(shape, { value: tensor([1], 0.25) })] });
  });
  expect(output).toMatchObject({ latency: 0, receptiveField: Infinity });
});

test('padding on the right fires, and never wins a maximum (tract 2217)', async () => {
  const pool = (g, x) => g.MaxPool(x, { kernel_shape: [3], pads: [1, 1] });
  expect(await stream([1, 3, 'T'], pool, { range: [-2, -1] })).toMatchObject({ latency: 1, receptiveField: 3 });
});

test.each([
  ['Pad(2, 0) and then a Conv of 3', 0, (g, x) => conv(g, g.Pad(x, [0, 0, 2, 0, 0, 0]), 3, 5, [3])],
  ['Pad(-2, 2)', 2, (g, x) => g.Pad(x, [0, 0, -2, 0, 0, 2])],
])('%s has latency %i and no more (DeepFilterNet 138)', async (_, latency, build) => {
  expect(await stream([1, 3, 'T'], build, { shortest: 3, prompt: true })).toMatchObject({ latency });
});

test('time is reshaped after an odd delay (tract 2216)', async () => {
  const build = (g, x) =>
    g.Reshape(g.Transpose(g.MaxPool(x, { kernel_shape: [3], strides: [2] }), { perm: [0, 2, 1] }), [-1, 2, 3]);
  const output = await stream([1, 3, 'T'], build, { length: 201, shortLengths: [0, 5, 6, 9] });
  expect(output).toMatchObject({ axis: 0, rate: { in: 4, out: 1 }, latency: 4 });
});

test('a wrong declared shape is ignored (tract 1030)', async () => {
  const output = await stream([1, 3, 'T'], (g, x) => g.declare(conv(g, x, 3, 1, [3]), 'float32', ['S', 'S', 'S']));
  expect(output).toMatchObject({ axis: 2, dims: [1, 1, -1] });
});

test.each([
  ['an STFT whose hop is longer than its frame', 7, [1, 'T', 1], (g, x) => g.STFT(x, 13n, g.weights([8]), 8n), 8],
  [
    'padding by reflection',
    0,
    [1, 3, 'T'],
    (g, x) => conv(g, g.Pad(x, [0, 0, 4, 0, 0, 0], { mode: 'reflect' }), 3, 2, [5]),
    5,
  ],
  [
    'an AveragePool that does not count padding',
    2,
    [1, 3, 'T'],
    (g, x) => g.AveragePool(x, { kernel_shape: [5], pads: [2, 2] }),
    1,
  ],
  [
    'an AveragePool that counts padding',
    2,
    [1, 3, 'T'],
    (g, x) => g.AveragePool(x, { kernel_shape: [5], pads: [2, 2], count_include_pad: 1 }),
    1,
  ],
  [
    'a ConvTranspose after a lookahead',
    2,
    [1, 3, 'T'],
    (g, x) => convTranspose(g, conv(g, x, 3, 4, [3]), 4, 2, [6], { strides: [3] }),
    3,
  ],
])('%s streams, with latency %i', async (_, latency, dims, build, shortest) => {
  expect(await stream(dims, build, { shortest })).toMatchObject({ latency });
});

test('an STFT and its inverse do not buzz in blocks that are no multiple of the hop (gtcrn 61)', async () => {
  const window = tensor([32], (index) => Math.sin((Math.PI * index) / 32));
  const synthesis = tensor([32, 1, 32], (index) => (index % 33 === 0 ? window.data[index / 33] : 0));
  const output = await stream(
    [1, 'T', 1],
    (g, x) => {
      const frames = g.Gather(g.DFT(g.STFT(x, 16n, window, 32n, { onesided: 0 }), { axis: 2, inverse: 1 }), 0n, {
        axis: 3,
      });
      return g.ConvTranspose(g.Transpose(frames, { perm: [0, 2, 1] }), synthesis, { strides: [16] });
    },
    { shortest: 32 },
  );
  expect(output).toMatchObject({ rate: { in: 1, out: 1 }, latency: 31 });
});
