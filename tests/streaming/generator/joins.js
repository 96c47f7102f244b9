// Steps that join a value with one of `s.values`, the values so far.
import { axisOf, otherAxes, PERIOD, range, TIME } from './scope.js';
import { padTime, resizeTime, sliceTime } from './time-steps.js';

const growth = (s, x) => x.length(s.frames + PERIOD) - x.length(s.frames);

/** `a` and `b` with one length. The slower is upsampled, and the longer is cropped or the shorter padded. */
function align(s, a, b) {
  const ratio = growth(s, b) / growth(s, a);
  s.require(Number.isInteger(ratio) && ratio <= 4);
  const fast =
    ratio > 1 ? resizeTime(s, a, ratio, { coordinate_transformation_mode: 'asymmetric', nearest_mode: 'floor' }) : a;
  const excess = range(PERIOD).map((at) => fast.length(s.frames + at) - b.length(s.frames + at));
  const [least, most] = [Math.min(...excess), Math.max(...excess)];
  if (least === most) {
    const head = s.random.integer(0, Math.abs(most));
    if (most === 0) return [fast, b];
    return [most > 0 ? sliceTime(s, fast, head, most - head) : padTime(s, fast, head, -most - head), b];
  }
  const long = least < 0 ? padTime(s, fast, 0, -least) : fast;
  return [s.derive(long, s.g.Slice(long.wire, [0], s.timeOf(b), [axisOf(long)]), { length: b.length }), b];
}

/** `x` and an earlier value, with one length. */
function pair(s, x) {
  const other = s.random.pick(s.values);
  return growth(s, x) <= growth(s, other) ? align(s, x, other) : align(s, other, x);
}

export const JOINS = {
  combine(s, x) {
    const [a, b] = s.random.shuffle(pair(s, x));
    const broadcast = s.random.chance(0.25)
      ? a.dims.map((dim) => (dim === TIME || s.random.chance() ? dim : 1))
      : a.dims;
    const [op, other] = [s.random.pick(['Add', 'Add', 'Sub', 'Mul', 'Max', 'Mean']), s.project(b, broadcast).wire];
    return s.derive(a, s.g[op](...s.random.shuffle([a.wire, op === 'Mul' ? s.g.Tanh(other) : other])));
  },

  concat(s, x) {
    const [a, b] = pair(s, x);
    const axis = s.random.pick(otherAxes(a));
    const other = s.project(b, a.dims.with(axis, s.random.chance() ? a.dims[axis] : s.channels()));
    const parts = s.random.shuffle(s.random.chance(0.2) ? [a, other, a] : [a, other]);
    const size = parts.reduce((sum, part) => sum + part.dims[axis], 0);
    return s.derive(a, s.g.Concat(...parts.map(({ wire }) => wire), { axis }), { dims: a.dims.with(axis, size) });
  },
};
