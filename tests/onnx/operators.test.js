// Forms of operators that the conformance cases leave out, against onnxruntime.
import { loadModel } from 'pulsify';
import { dataType, onnxModel } from '../support/onnx.js';
import { runReference } from '../support/reference.js';
import { expectAllClose, randomTensor, tensor } from '../support/tensors.js';

const floats = (...values) => tensor([values.length], values);
const indices = (dims, values) => tensor(dims, values, 'int64');
const int64 = (g, wire) => g.declare(wire, 'int64');
const TRUE = tensor([], 1, 'bool');
const microsoft = { domain: 'com.microsoft' };

const recurrent = (op, gates, attributes, extra = () => []) => [
  [5, 3, 4],
  (g, x) => {
    const directions = attributes.direction === 'bidirectional' ? 2 : 1;
    const weights = [[6 * gates, 4], [6 * gates, 6], [12 * gates]].map((dims) => g.weights([directions, ...dims], 0.5));
    const outputs = op === 'LSTM' ? 3 : 2;
    return g[op](x, ...weights, ...extra(g, directions), { hidden_size: 6, outputs, ...attributes });
  },
];
const ragged = (g, directions) => [tensor([3], [5, 2, 3], 'int32'), g.weights([directions, 3, 6])];
const both = { direction: 'bidirectional' };

/** A Loop whose body gets the turn and one state, and returns the next state and any sequences. */
const loop = (g, count, condition, state, turn) => {
  let outputs;
  const body = g.subgraph((b) => {
    const [i, going] = [b.input('i', [], 'int64'), b.input('going', [], 'bool')];
    const { goes = going, ...results } = turn(b, i, b.input('state'));
    outputs = Object.keys(results).length;
    return { goes: b.declare(goes, 'bool'), ...results };
  });
  return g.Loop(count, condition, state, { body, outputs });
};
const toFloat = (g, x) => g.Cast(x, { to: dataType('float32') });
const wideProduct = (g, x, rows) => g.MatMul(g.Slice(g.Tanh(x), [0, 0], [rows, 77], [1, 2]), x);

/** Each has the dims of one input, what to make of it, and perhaps an opset. */
const CASES = {
  'a cube': [[3, 7], (g, x) => g.Pow(x, 3)],
  'large products that share an input whose channels lie far apart': [
    [1, 17, 53],
    (g, x) => [g.Conv(x, g.weights([33, 17, 1])), g.Conv(x, g.weights([35, 17, 3])), g.Neg(x)],
  ],
  'many rows times a wide operand': [[2, 77, 131], (g, x) => wideProduct(g, x, 75)],
  'many rows times a wide operand, plus that operand': [[2, 77, 131], (g, x) => g.Add(wideProduct(g, x, 77), x)],
  'few rows times a wide operand': [[2, 77, 515], (g, x) => wideProduct(g, x, 5)],
  'few rows times a wide operand, rectified': [[2, 77, 515], (g, x) => g.Relu(wideProduct(g, x, 5))],
  'few rows times a wide operand, plus one of its rows': [
    [2, 77, 515],
    (g, x) => g.Add(wideProduct(g, x, 5), g.Slice(x, [3], [4], [1])),
  ],
  'constants for each channel, over many short rows': [
    [93, 7],
    (g, x) => g.Add(g.Mul(g.Sin(g.Mul(x, g.weights([7]))), g.weights([7])), g.weights([7])),
  ],
  'a mask for each channel, over rows that join with none left': [
    [4, 16, 9],
    (g, x) => g.Where(g.Less(g.weights([9]), 0), x, g.weights([9])),
  ],
  'TopK among ties, which go by their index': [
    [5, 90],
    (g, x) =>
      [1, 7, 90].flatMap((count) =>
        [0, 1].map((largest) => toFloat(g, g.TopK(g.Round(g.Mul(x, 9)), [count], { largest, outputs: 2 })[1])),
      ),
  ],
  'a bidirectional GRU with ragged lengths': recurrent('GRU', 3, { ...both, linear_before_reset: 1 }, ragged),
  'a GRU that resets first, backwards, clipped': recurrent('GRU', 3, { direction: 'reverse', clip: 0.4 }),
  'a bidirectional LSTM with ragged lengths': recurrent('LSTM', 4, both, ragged),
  'an LSTM with peepholes': recurrent('LSTM', 4, both, (g) => [null, null, null, g.weights([2, 18])]),
  'an LSTM with coupled gates': recurrent('LSTM', 4, { input_forget: 1 }),
  'a clipped LSTM': recurrent('LSTM', 4, { clip: 0.3 }),
  'an LSTM with other activations': recurrent('LSTM', 4, {
    activations: ['HardSigmoid', 'LeakyRelu', 'Softsign'],
    activation_alpha: [0.3, 0.1],
    activation_beta: [0.4],
  }),
  'a bidirectional RNN of Relu': recurrent('RNN', 1, { ...both, activations: ['Relu', 'Relu'] }, ragged),

  'a Loop that keeps its shapes': [
    [4, 3],
    (g, x) =>
      loop(g, 4n, TRUE, g.weights([3]), (b, i, state) => {
        const next = b.Tanh(b.Add(state, b.Gather(x, i)));
        return { next, each: b.Neg(next) };
      }),
  ],
  'a Loop whose state grows': [
    [2],
    (g, x) => loop(g, 3n, TRUE, x, (b, i, state) => ({ next: b.Concat(state, b.Add(x, toFloat(b, i)), { axis: 0 }) })),
  ],
  'a Loop that ends just before its index leaves the data': [
    [21, 3],
    (g, x) =>
      loop(g, 1000n, TRUE, g.weights([3]), (b, i, state) => {
        const next = b.Add(state, b.Gather(x, i));
        return { goes: b.Less(i, 20n), next, each: b.Neg(next) };
      }),
  ],
  'a Loop whose count ends it before its data do': [
    [3],
    (g, x) =>
      loop(g, 11n, TRUE, x, (b, i, state) => ({
        goes: b.Less(b.Gather(state, 0n), 9),
        next: b.Cos(state),
        each: state,
      })),
  ],
  'a Loop that its data end': [
    [3],
    (g, x) =>
      loop(g, null, TRUE, g.Abs(x), (b, i, state) => ({
        goes: b.Less(b.ReduceSum(state, { keepdims: 0 }), 50),
        next: b.Mul(state, 1.5),
        each: state,
      })),
  ],

  'ScatterND of a box': [
    [3, 4, 2],
    (g, x) => g.ScatterND(x, indices([2, 2, 2], [1, 1, 1, 2, 2, 1, 2, -2]), g.weights([2, 2, 2])),
  ],
  'ScatterND of every other column': [
    [2, 5],
    (g, x) => g.ScatterND(x, indices([2, 2, 2], [0, 1, 0, 4, 1, 1, 1, 4]), g.weights([2, 2])),
  ],
  'ScatterND of a box out of order': [
    [3, 4],
    (g, x) => g.ScatterND(x, indices([4, 2], [0, 0, 1, 0, 0, 1, 1, 1]), g.weights([4])),
  ],
  'ScatterElements into a corner': [
    [3, 4],
    (g, x) => g.ScatterElements(x, indices([2, 2], [3, 0, -2, 1]), g.weights([2, 2]), { axis: 1 }),
  ],
  ...Object.fromEntries(
    Object.entries({
      'one row': [-2, -2, -2],
      'neighbouring rows': [1, 1, 1, 2, 2, 2],
      'every third row': [1, 1, 1, 4, 4, 4],
      'rows on both sides of the end': [-1, -1, -1, 0, 0, 0],
      'rows in reverse': [3, 3, 3, 2, 2, 2],
      'a diagonal': [0, 1, 2],
    }).map(([name, places]) => {
      const dims = [places.length / 3, 3];
      return [
        `ScatterElements of ${name}`,
        [[5, 3], (g, x) => g.ScatterElements(x, indices(dims, places), g.weights(dims))],
      ];
    }),
  ),
  'ArgMax across rows': [[3, 9, 5], (g, x) => int64(g, g.ArgMax(x, { axis: 1 }))],
  'a fourth power': [[3, 5], (g, x) => g.Pow(x, 4)],
  'IsInf of a float that is widened first': [
    [3, 5],
    (g, x) => g.Where(g.IsInf(g.Cast(g.Div(x, g.Relu(x)), { to: dataType('float64') })), x, g.Neg(x)),
  ],
  'GatherND with a batch and two coordinates': [
    [2, 3, 4, 2],
    (g, x) => g.GatherND(x, indices([2, 2, 2], [0, 3, -1, 1, 2, -4, 1, 1]), { batch_dims: 1 }),
  ],
  'Einsum of three, with a broadcast': [
    [2, 3, 4],
    (g, x) => g.Einsum(x, g.weights([4, 5]), g.weights([5, 3]), { equation: '...ij,jk,ki->...k' }),
  ],
  'causal Attention with a cap': [
    [1, 2, 5, 4],
    (g, x) => g.Attention(x, g.Sin(x), g.Cos(x), { is_causal: 1, softcap: 1.5 }),
    23,
  ],
  'Einsum without an arrow': [[3, 4], (g, x) => g.Einsum(x, g.weights([2, 4]), { equation: 'cb,ab' })],
  'Softmax over several axes, before opset 13': [[2, 3, 4], (g, x) => [g.Softmax(x), g.LogSoftmax(x, { axis: 0 })], 11],
  'Pad that crops and wraps': [[2, 5], (g, x) => g.Pad(x, [0, -1, 0, 3], { mode: 'wrap' })],
  'Tile on several axes': [[2, 1, 3], (g, x) => g.Tile(x, [2, 3, 2])],
  'TopK of ties': [
    [3, 9],
    (g, x) => g.TopK(g.Round(g.Mul(x, 2)), [5], { outputs: 2 }).map((y, i) => (i ? int64(g, y) : y)),
  ],
  'MaxPool with indices and a ceiling': [
    [2, 3, 7, 6],
    (g, x) => {
      const [y, at] = g.MaxPool(x, {
        kernel_shape: [3, 2],
        strides: [2, 3],
        pads: [1, 0, 0, 1],
        ceil_mode: 1,
        outputs: 2,
      });
      return [y, int64(g, at)];
    },
  ],
  'ConvTranspose with SAME padding': [
    [1, 2, 5],
    (g, x) =>
      ['SAME_UPPER', 'SAME_LOWER'].map((auto_pad) =>
        g.ConvTranspose(x, g.weights([2, 3, 5]), { strides: [2], auto_pad }),
      ),
  ],
  'GlobalLpPool and MaxRoiPool': [
    [2, 3, 8, 9],
    (g, x) => [
      g.GlobalLpPool(x, { p: 3 }),
      g.MaxRoiPool(x, tensor([2, 5], [1, 1, 2, 12, 9, 0, 4, 0, 30, 7]), { pooled_shape: [2, 3], spatial_scale: 0.5 }),
    ],
    18,
  ],
  'Upsample of opset 9': [
    [1, 2, 3, 4],
    (g, x) => ['nearest', 'linear'].map((mode) => g.Upsample(x, floats(1, 1, 2, 1.5), { mode })),
    9,
  ],
  'Resize of opset 10': [[1, 2, 6, 5], (g, x) => g.Resize(x, floats(1, 1, 0.75, 2.5)), 10],
  'Resize by a third': [
    [1, 2, 12],
    (g, x) => ['nearest', 'linear'].map((mode) => g.Resize(x, null, floats(1, 1, 1 / 3), { mode })),
  ],
  'a DFT that is cut, and one that is filled': [
    [2, 7, 3, 2],
    (g, x) => [g.DFT(x, 5n), g.DFT(x, 6n, { axis: 2, inverse: 1 })],
  ],

  'the fused activations of onnxruntime': [
    [2, 5],
    (g, x) => [
      g.Gelu(x, microsoft),
      g.BiasGelu(x, g.weights([5]), microsoft),
      g.FastGelu(x, g.weights([5]), microsoft),
      g.QuickGelu(x, microsoft),
    ],
  ],
  'a FusedMatMul': [
    [2, 3, 4],
    (g, x) => g.FusedMatMul(x, g.weights([5, 3]), { ...microsoft, transA: 1, transB: 1, alpha: 0.5 }),
  ],
  'the fused normalisations of onnxruntime': [
    [2, 3, 8],
    (g, x) => [
      g.SkipLayerNormalization(x, g.Sin(x), g.weights([8]), g.weights([8]), g.weights([8]), microsoft),
      g.SkipSimplifiedLayerNormalization(x, g.Sin(x), g.weights([8]), g.weights([8]), { ...microsoft, epsilon: 1e-5 }),
    ],
  ],
  'the fused attention of onnxruntime': [
    [2, 5, 8],
    (g, x) => [
      g.Attention(x, g.weights([8, 24]), g.weights([24]), tensor([2], [5, 3], 'int32'), { ...microsoft, num_heads: 2 }),
      g.MultiHeadAttention(x, g.Sin(x), g.Cos(x), g.weights([24]), { ...microsoft, num_heads: 2, unidirectional: 1 }),
    ],
  ],
};

test.each(Object.keys(CASES))('%s', async (name) => {
  const [dims, build, opset] = CASES[name];
  const named = (results) => Object.fromEntries([results].flat().map((wire, index) => [`y${index}`, wire]));
  const bytes = onnxModel((g) => named(build(g, g.input('x', dims))), { opset, domains: { 'com.microsoft': 1 } });
  const model = await loadModel(bytes);
  for (const seed of [1, 2]) {
    const inputs = { x: randomTensor(dims, { seed }) };
    expectAllClose(model.run(inputs), await runReference(bytes, inputs));
  }
});

test('an If follows its data from run to run', async () => {
  const branch = (g, make) => g.subgraph((b) => ({ result: make(b) }));
  const model = await loadModel(
    onnxModel((g) => {
      const x = g.input('x', [2]);
      const then_branch = branch(g, (b) => b.Concat(x, x, { axis: 0 }));
      return { y: g.If(g.Less(g.Gather(x, 0n), 0), { then_branch, else_branch: branch(g, (b) => b.Neg(x)) }) };
    }),
  );
  const run = (...values) => [...model.run({ x: floats(...values) }).y.data];
  expect([run(-1, 2), run(3, 4), run(-5, 6)]).toEqual([
    [-1, 2, -1, 2],
    [-3, -4],
    [-5, 6, -5, 6],
  ]);
});

test('random operators draw anew at each run, from their distributions', async () => {
  const model = await loadModel(
    onnxModel((g) => ({
      normal: g.RandomNormal({ shape: [20000], mean: 1.5, scale: 2 }),
      uniform: g.RandomUniformLike(g.input('x', [20000]), { low: 0.5, high: 2.5 }),
      coin: g.Bernoulli(tensor([20000], 0.25)),
      die: g.declare(g.Multinomial(tensor([1, 3], [0, 0, Math.LN2]), { sample_size: 20000 }), 'int32'),
    })),
  );
  const [first, second] = [0, 1].map(() => model.run({ x: tensor([20000], 0) }));
  const moments = { normal: [1.5, 4], uniform: [1.5, 1 / 3], coin: [0.25, 3 / 16], die: [1.25, 11 / 16] };
  for (const [name, [mean, variance]] of Object.entries(moments)) {
    const average = (of) => first[name].data.reduce((sum, value) => sum + of(value), 0) / 20000;
    expect(Math.abs(average((value) => value) - mean)).toBeLessThan(0.03 * Math.sqrt(variance));
    expect(average((value) => (value - mean) ** 2) / variance).toBeCloseTo(1, 1);
    expect(first[name].data).not.toEqual(second[name].data);
  }
});
