// Steps of a model that is exported as one step, in the ways that such models keep their state.
// `s.hold(dims, update)` declares a state, and `update` maps it to [result, next state].
import { recurrent } from '../../support/layers.js';
import { tensor } from '../../support/tensors.js';
import { axisOf, END, range } from './scope.js';

const dimsOf = (s, x) => x.dims.with(axisOf(x), x.length(s.frames));

/** `x` after its last `count` frames, and the last `count` of both. */
function remember(s, x, history, count) {
  const joined = s.g.Concat(history, x.wire, { axis: axisOf(x) });
  return [s.retime(x, joined, (length) => length + count), s.g.Slice(joined, [-count], [END], [axisOf(x)])];
}

export const STATE_STEPS = {
  history(s, x) {
    const count = s.random.integer(1, 6);
    return s.hold(x.dims.with(axisOf(x), count), (history) => remember(s, x, history, count));
  },

  /** Two histories in one tensor, put back together by Concat or by ScatterND. */
  packedHistories(s, x) {
    const count = s.random.integer(1, 4);
    return s.hold([2, ...x.dims.with(axisOf(x), count)], (packed) => {
      const [a, nextA] = remember(s, x, s.g.Gather(packed, 0n), count);
      const [b, nextB] = remember(s, s.derive(x, s.g.Tanh(x.wire)), s.g.Gather(packed, 1n), count);
      const rows = [nextA, nextB].map((next) => s.g.Unsqueeze(next, [0]));
      const scatter = (into, row, index) => s.g.ScatterND(into, tensor([1, 1], index, 'int64'), row);
      const next = s.random.chance() ? s.g.Concat(...rows, { axis: 0 }) : rows.reduce(scatter, packed);
      return [s.derive(a, s.g.Add(a.wire, b.wire)), next];
    });
  },

  previous: (s, x) => s.hold(dimsOf(s, x), (previous) => [s.derive(x, s.g.Sub(x.wire, previous)), x.wire]),

  /** A running average, read before or after its update. */
  smooth: (s, x) =>
    s.hold(dimsOf(s, x), (mean) => {
      const next = s.g.Add(s.g.Mul(mean, 0.75), s.g.Mul(x.wire, 0.25));
      return [s.derive(x, s.g.Sub(x.wire, s.random.pick([mean, next]))), next];
    }),

  /** A state whose elements change places, which an update in place would spoil. */
  rotate(s, x) {
    const axis = s.random.pick(range(x.dims.length));
    return s.hold(dimsOf(s, x), (state) => {
      const next = s.g.Add(s.g.Mul(s.g.Slice(state, [-1], [-END], [axis], [-1]), 0.5), x.wire);
      return [s.derive(x, next), next];
    });
  },

  cell(s, operand) {
    const [x, hidden] = [s.arrange(operand, 3, 0), s.channels()];
    const dims = [1, x.dims[1], hidden];
    const run = (op, ...first) => recurrent(s.g, op, x.wire, x.dims[2], hidden, { first });
    const result = (states) => s.derive(x, s.g.Squeeze(states, [1]), { dims: x.dims.with(2, hidden) });
    if (s.random.chance()) {
      return s.hold(dims, (first) => {
        const [states, last] = run('GRU', first);
        return [result(states), last];
      });
    }
    return s.hold(dims.with(0, 2), (packed) => {
      const [states, ...last] = run('LSTM', ...s.g.Split(packed, [1, 1], { outputs: 2 }));
      return [result(states), s.g.Concat(...last, { axis: 0 })];
    });
  },
};
