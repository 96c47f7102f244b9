import { loadModel } from 'pulsify';
import { expectStreams, randomInputs, streamThrough } from '../support/contract.js';
import { attention, attentionHeads, bandMask, conv, lengthOf, positions } from '../support/layers.js';
import { dataType, onnxModel } from '../support/onnx.js';
import { runReference } from '../support/reference.js';
import { expectAllClose, tensor } from '../support/tensors.js';

const model = (build, dims = [1, 'T', 6]) => onnxModel((g) => ({ y: build(g, g.input('x', dims)) }), { opset: 23 });
const masked = (mask) => (g, x) => attention(g, x, 2, 3, (scores) => mask(g, x, scores));
const hide = (visible) => masked((g, x, scores) => g.Where(visible(g, x), scores, -Infinity));
const cast = (g, x, type) => g.Cast(x, { to: dataType(type) });
const band = (behind, ahead) => (g, x) => bandMask(g, x, 1, behind, ahead);
const square = (g, x) => g.Expand(lengthOf(g, x, 1), [2]);
const filled = (g, x, value, type) => g.ConstantOfShape(square(g, x), { value: tensor([1], value, type) });
const offsets = (g, x) => g.Sub(g.Unsqueeze(positions(g, x, 1), [1]), positions(g, x, 1));

/** The top left [T, T] of a buffer whose entries are a function of row and column. */
const corner = (g, x, entry, type) =>
  g.Slice(
    tensor([1, 1, 160, 160], (index) => entry(Math.floor(index / 160), index % 160), type),
    [0, 0],
    square(g, x),
    [2, 3],
  );

const operator = (mask, attributes) => (g, x) =>
  g.Attention(...attentionHeads(g, x, 2, 3), mask?.(g, x), attributes ?? {});

// A case is [name, latency, graph].
const STREAMS = [
  ['a causal band', 0, hide(band(4, 0))],
  ['a band with lookahead', 2, hide(band(4, 2))],
  ['a band that only looks ahead', 3, hide(band(0, 3))],
  ['a band of one frame', 0, hide(band(0, 0))],
  ['a distance by Abs', 2, hide((g, x) => g.Less(g.Abs(offsets(g, x)), 3n))],
  ['a dilated band', 0, hide((g, x) => g.And(band(6, 0)(g, x), g.Equal(g.Mod(offsets(g, x), 2n), 0n)))],
  [
    'positions compared with each other',
    1,
    hide((g, x) => {
      const [row, column] = [[1], [0]].map((axes) => g.Unsqueeze(positions(g, x, 1), axes));
      return g.And(g.LessOrEqual(column, g.Add(row, 1n)), g.Greater(column, g.Sub(row, 5n)));
    }),
  ],
  [
    'positions as floats',
    0,
    hide((g, x) => {
      const index = cast(g, positions(g, x, 1), 'float32');
      const offset = g.Sub(g.Unsqueeze(index, [1]), index);
      return g.And(g.GreaterOrEqual(offset, 0), g.Less(offset, 4.5));
    }),
  ],
  ['masked_fill with -1e9', 1, masked((g, x, scores) => g.Where(g.Not(band(3, 1)(g, x)), -1e9, scores))],
  ['masked_fill with the least float', 0, masked((g, x, scores) => g.Where(band(3, 0)(g, x), scores, -3.4028234e38))],
  [
    'two fills, one for each side',
    0,
    masked((g, x, scores) =>
      g.Where(g.Greater(offsets(g, x), 4n), -Infinity, g.Where(g.Less(offsets(g, x), 0n), -Infinity, scores)),
    ),
  ],
  ['an added mask', 2, masked((g, x, scores) => g.Add(scores, g.Where(band(3, 2)(g, x), 0, -Infinity)))],
  [
    'an added (1 - mask) * -10000',
    0,
    masked((g, x, scores) => g.Add(g.Mul(g.Sub(1, cast(g, band(3, 0)(g, x), 'float32')), -1e4), scores)),
  ],
  ['a mask before the scaling', 0, masked((g, x, scores) => g.Mul(g.Where(band(3, 0)(g, x), scores, -Infinity), 0.5))],
  [
    'a slope for each head (ALiBi)',
    0,
    masked((g, x, scores) =>
      g.Where(
        band(5, 0)(g, x),
        g.Add(scores, g.Mul(cast(g, offsets(g, x), 'float32'), g.weights([2, 1, 1], 0.5))),
        -Infinity,
      ),
    ),
  ],
  [
    'a learned bias for each offset',
    1,
    masked((g, x, scores) => {
      const bias = g.Gather(g.weights([2, 9], 1), g.Add(g.Clip(offsets(g, x), -4n, 4n), 4n), { axis: 1 });
      return g.Where(band(6, 1)(g, x), g.Add(scores, bias), -Infinity);
    }),
  ],
  ['Trilu of ones', 1, hide((g, x) => cast(g, g.Trilu(g.Trilu(filled(g, x, 1), 1n, { upper: 0 }), -4n), 'bool'))],
  [
    'Trilu of -inf, added',
    0,
    masked((g, x, scores) =>
      g.Add(scores, g.Add(g.Trilu(filled(g, x, -Infinity), 1n), g.Trilu(filled(g, x, -Infinity), -5n, { upper: 0 }))),
    ),
  ],
  ['a slice of a boolean buffer', 1, hide((g, x) => corner(g, x, (i, j) => j <= i + 1 && j > i - 5, 'bool'))],
  [
    'a slice of a float buffer, added',
    0,
    masked((g, x, scores) =>
      g.Add(
        scores,
        corner(g, x, (i, j) => (j <= i && j > i - 5 ? 0.1 * (j - i) : -Infinity)),
      ),
    ),
  ],
  ['the Attention operator with a boolean mask', 2, operator(band(3, 2))],
  ['the Attention operator with a mask that leaves the first row nothing to see', 0, operator(band(3, -1))],
  [
    'the Attention operator, causal, with an added mask',
    0,
    operator((g, x) => g.Where(g.Less(offsets(g, x), 5n), 0, -Infinity), { is_causal: 1 }),
  ],
  ['a mask after a soft cap', 0, masked((g, x, scores) => g.Where(band(4, 0)(g, x), g.Mul(g.Tanh(scores), 1.5), -1e4))],
  [
    'Einsum, with the keys’ axis first',
    1,
    (g, x) => {
      const [queries, keys, values] = attentionHeads(g, x, 2, 3);
      const scores = g.Where(band(1, 4)(g, x), g.Einsum(queries, keys, { equation: 'bhid,bhjd->bhji' }), -Infinity);
      return g.Einsum(g.Softmax(scores, { axis: 2 }), values, { equation: 'bhji,bhjd->bihd' });
    },
  ],
  [
    'weights that are masked again after the softmax',
    0,
    (g, x) => {
      const visible = band(4, 0)(g, x);
      const weights = g.Softmax(g.Where(visible, g.MatMul(x, g.Transpose(x, { perm: [0, 2, 1] })), -Infinity));
      return g.MatMul(g.Where(visible, g.Where(g.IsNaN(weights), 0, weights), 0), x);
    },
  ],
  ['two layers that share a mask', 4, (g, x) => hide(band(3, 2))(g, g.Add(x, hide(band(3, 2))(g, x)))],
  [
    'a band after subsampling',
    3,
    (g, x) => {
      const coarse = conv(g, g.Transpose(x, { perm: [0, 2, 1] }), 6, 6, [2], { strides: [2] });
      return hide(band(3, 1))(g, g.Transpose(coarse, { perm: [0, 2, 1] }));
    },
  ],
];

test.each(STREAMS)('attention streams under %s', async (_, latency, build) => {
  const [output] = await expectStreams(model(build), { axis: { x: 1 } }, { prompt: true });
  expect(output.latency).toBe(latency);
});

test.each([
  [{ left_window_size: 3, right_window_size: 2 }, 2],
  [{ left_window_size: 4, is_causal: 1 }, 0],
])('the Attention operator streams with the window %j, as it does under that mask', async (attributes, ahead) => {
  const windowed = onnxModel((g) => ({ y: operator(undefined, attributes)(g, g.input('x', [1, 'T', 6])) }), {
    opset: 25,
  });
  const pulsed = (await loadModel(windowed)).pulsify({ axis: { x: 1 } });
  const inputs = randomInputs(pulsed, 23);
  const expected = await runReference(model(operator(band(attributes.left_window_size, ahead))), inputs);
  expect(pulsed.outputs[0].latency).toBe(ahead);
  for (const size of [1, 5]) expectAllClose(streamThrough(pulsed, inputs, size), expected);
});

test('attention streams with a batch of two', async () => {
  const [output] = await expectStreams(model(hide(band(4, 1)), [2, 'T', 6]), { axis: { x: 1 } });
  expect(output.receptiveField).toBe(6);
});

test.each([
  ['no mask', masked((g, x, scores) => scores)],
  ['a causal mask with no bound on the past', hide((g, x) => g.GreaterOrEqual(offsets(g, x), 0n))],
  ['a mask with no bound on the future', hide((g, x) => g.Less(offsets(g, x), 4n))],
  ['a band, and a far second band', hide((g, x) => g.Or(band(2, 0)(g, x), g.Greater(offsets(g, x), 1_000_000n)))],
  ['a band that repeats', hide((g, x) => g.Less(g.Mod(offsets(g, x), 100_000n), 3n))],
  ['a band, and the first frame', hide((g, x) => g.Or(band(2, 0)(g, x), g.Equal(positions(g, x, 1), 0n)))],
  [
    'a band as wide as half of the input',
    hide((g, x) => g.LessOrEqual(g.Abs(offsets(g, x)), g.Div(lengthOf(g, x, 1), 2n))),
  ],
  [
    'a buffer with one entry off the band',
    hide((g, x) => corner(g, x, (i, j) => (j <= i && j > i - 5) || (i === 90 && j === 7), 'bool')),
  ],
  ['a fill that hides nothing', masked((g, x, scores) => g.Where(band(3, 0)(g, x), scores, -5))],
  ['a fill that a later step lifts', masked((g, x, scores) => g.Tanh(g.Where(band(3, 0)(g, x), scores, -Infinity)))],
  ['a mask that multiplies', masked((g, x, scores) => g.Mul(scores, cast(g, band(3, 0)(g, x), 'float32')))],
  [
    'a finite fill that leaves the first row nothing to see',
    masked((g, x, scores) => g.Where(band(3, -1)(g, x), scores, -1e9)),
  ],
])('attention is refused under %s', async (_, build) => {
  const loaded = await loadModel(model(build));
  expect(() => loaded.pulsify({ axis: { x: 1 } })).toThrow(expect.objectContaining({ code: 'NOT_STREAMABLE' }));
});
