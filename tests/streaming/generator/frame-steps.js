// Steps that treat each frame alone. To them time is a batch axis, and it is the optimiser that they test.
import { batchNorm, dense, layerNorm, recurrent } from '../../support/layers.js';
import { tensor, volume } from '../../support/tensors.js';
import { axisOf, END, otherAxes, padsOn, range, TIME } from './scope.js';

const ACTIVATIONS = 'Relu Relu Tanh Sigmoid LeakyRelu Elu Abs Neg Softsign HardSigmoid HardSwish Erf Sin'.split(' ');

/** `x` with an axis other than time last. */
const channelsLast = (s, x) => (axisOf(x) === x.dims.length - 1 ? s.moveTime(x, 0) : x);

export const FRAME_STEPS = {
  activation: (s, x) => s.derive(x, s.g[s.random.pick(ACTIVATIONS)](x.wire)),
  clip: (s, x) => s.derive(x, s.g.Clip(x.wire, -0.5, 0.75)),
  slope: (s, x) => s.derive(x, s.g.PRelu(x.wire, s.weightsFor(x))),
  swish: (s, x) => s.derive(x, s.g.Mul(x.wire, s.g.Sigmoid(x.wire))),
  compress: (s, x) => s.derive(x, s.g[s.random.pick(['Log', 'Sqrt'])](s.g.Add(s.g.Pow(x.wire, 2), 0.3))),
  choose: (s, x) => s.derive(x, s.g.Where(s.g.Greater(x.wire, 0), x.wire, s.g.Mul(x.wire, s.weightsFor(x)))),

  constant(s, x) {
    const op = s.random.pick(['Add', 'Add', 'Mul', 'Mul', 'Sub', 'Max']);
    return s.derive(x, s.g[op](...s.random.shuffle([x.wire, s.weightsFor(x)])));
  },

  dense(s, operand) {
    const [x, outputs] = [channelsLast(s, operand), s.channels()];
    return s.derive(x, dense(s.g, x.wire, x.dims.at(-1), outputs), { dims: x.dims.with(-1, outputs) });
  },

  gelu: (s, x) => s.derive(x, s.g.Mul(s.g.Mul(x.wire, s.g.Add(s.g.Erf(s.g.Div(x.wire, Math.SQRT2)), 1)), 0.5)),

  /** A matrix with a band of weights among zeros, as a mel filter bank is. */
  bands(s, operand) {
    const [x, outputs, width] = [channelsLast(s, operand), s.channels(), s.random.integer(1, 6)];
    const inBand = (row, column) => Math.abs(row - (column * x.dims.at(-1)) / outputs) < width;
    const weights = tensor([x.dims.at(-1), outputs], (at) =>
      inBand(Math.floor(at / outputs), at % outputs) ? s.random.real() : 0,
    );
    return s.derive(x, s.g.MatMul(x.wire, weights), { dims: x.dims.with(-1, outputs) });
  },

  /** Appends what is the same in every frame: a constant, or an embedding that is a control or a constant input. */
  condition(s, x) {
    const axis = s.random.pick(otherAxes(x));
    const dims = x.dims.with(axisOf(x), 1);
    const same = s.g.Expand(s.g.Tanh(s.random.chance() ? s.setting(dims) : s.g.weights(dims, 1)), s.g.Shape(x.wire));
    const joined = s.g.Concat(...s.random.shuffle([x.wire, same]), { axis });
    return s.derive(x, joined, { dims: x.dims.with(axis, 2 * x.dims[axis]) });
  },

  gain: (s, x) => s.derive(x, s.g[s.random.pick(['Mul', 'Add'])](x.wire, s.g.Sigmoid(s.setting([1])))),

  einsum(s, x) {
    const [axis, outputs] = [s.random.pick(otherAxes(x)), s.channels()];
    const letters = [...'abcde'.slice(0, x.dims.length)];
    const order = s.random.shuffle(range(letters.length));
    const result = order.map((index) => letters.with(axis, 'z')[index]).join('');
    const equation = `${letters.join('')},z${letters[axis]}->${result}`;
    const dims = order.map((index) => x.dims.with(axis, outputs)[index]);
    return s.derive(x, s.g.Einsum(x.wire, s.g.weights([outputs, x.dims[axis]]), { equation }), { dims });
  },

  /** A product of two streams: attention over frequency. */
  frameProduct(s, operand) {
    const x = s.arrange(operand, 3, 0);
    const turned = s.transpose(x, [0, 2, 1]);
    const scores = s.derive(x, s.g.MatMul(s.g.Tanh(x.wire), turned.wire), { dims: [TIME, x.dims[1], x.dims[1]] });
    return s.derive(x, s.g.MatMul(s.g.Softmax(s.g.Div(scores.wire, x.dims[2])), x.wire));
  },

  batchNorm(s, x) {
    s.require(x.dims[1] !== TIME);
    return s.derive(x, batchNorm(s.g, x.wire, x.dims[1]));
  },

  layerNorm(s, operand) {
    const x = channelsLast(s, operand);
    return s.derive(x, layerNorm(s.g, x.wire, x.dims.at(-1)));
  },

  softmax: (s, x) => s.derive(x, s.g.Softmax(x.wire, { axis: s.random.pick(otherAxes(x)) })),

  reduce(s, x) {
    const axis = s.random.pick(otherAxes(x));
    const reduced = s.g[s.random.pick(['ReduceMean', 'ReduceMax', 'ReduceMin', 'ReduceL2'])](x.wire, [axis]);
    if (s.random.chance(0.3)) return s.derive(x, reduced, { dims: x.dims.with(axis, 1) });
    return s.derive(x, s.g.Sub(x.wire, s.g.Tanh(reduced)));
  },

  transpose: (s, x) => s.transpose(x, s.random.shuffle(range(x.dims.length))),

  reshape(s, x) {
    const regroup = (dims) => s.factorise(volume(dims), s.random.integer(volume(dims) > 1 ? 1 : 0, 3));
    const dims = [...regroup(x.dims.slice(0, axisOf(x))), TIME, ...regroup(x.dims.slice(axisOf(x) + 1))];
    s.require(dims.length > 1);
    return s.reshape(x, dims);
  },

  slice(s, x) {
    const [axis, step] = [s.random.pick(otherAxes(x)), s.random.pick([1, 1, 1, 2, -1])];
    const start = s.random.integer(0, Math.floor((x.dims[axis] - 1) / 2));
    const count = Math.ceil((x.dims[axis] - start) / Math.abs(step));
    const bounds = step > 0 ? [[start], [END]] : [[-1 - start], [-END]];
    return s.derive(x, s.g.Slice(x.wire, ...bounds, [axis], [step]), { dims: x.dims.with(axis, count) });
  },

  gather(s, x) {
    const axis = s.random.pick(otherAxes(x));
    const indices = range(s.channels()).map(() => s.random.integer(-x.dims[axis], x.dims[axis] - 1));
    return s.derive(x, s.g.Gather(x.wire, indices, { axis }), { dims: x.dims.with(axis, indices.length) });
  },

  gate(s, x) {
    const axis = s.random.pick(otherAxes(x));
    const half = x.dims[axis] / 2;
    s.require(Number.isInteger(half));
    const [a, b] = s.g.Split(x.wire, [half, half], { axis, outputs: 2 });
    return s.derive(x, s.g.Mul(s.g.Tanh(a), s.g.Sigmoid(b)), { dims: x.dims.with(axis, half) });
  },

  pad(s, x) {
    const [axis, mode] = [s.random.pick(otherAxes(x)), s.random.pick(['constant', 'edge', 'reflect'])];
    const [before, after] = range(2).map(() => s.random.integer(0, Math.min(3, x.dims[axis] - 1)));
    const padded = s.g.Pad(x.wire, padsOn(x, axis, before, after), { mode });
    return s.derive(x, padded, { dims: x.dims.with(axis, before + x.dims[axis] + after) });
  },

  tile(s, x) {
    const axis = s.random.pick(otherAxes(x));
    const repeats = x.dims.map((_, index) => (index === axis ? 2 : 1));
    return s.derive(x, s.g.Tile(x.wire, repeats), { dims: x.dims.with(axis, 2 * x.dims[axis]) });
  },

  /** A recurrence in both directions, over frequency. */
  recurAcross(s, operand) {
    const [x, hidden, op] = [s.arrange(operand, 3, 1), s.channels(), s.random.pick(['GRU', 'LSTM'])];
    const [states] = recurrent(s.g, op, x.wire, x.dims[2], hidden, { direction: 'bidirectional' });
    return s.derive(x, states, { dims: [x.dims[0], 2, TIME, hidden] });
  },
};
