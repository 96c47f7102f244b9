// Steps whose early frames depend, or may depend, on the end of the input. A graph with one is refused, or exact.
import { attention, bandMask, conv, recurrentSequence } from '../../support/layers.js';
import { dataType } from '../../support/onnx.js';
import { axisOf, END, padsOn, TIME } from './scope.js';
import { resizeTime } from './time-steps.js';

const plus = (s, x, wire) => s.derive(x, s.g.Add(x.wire, wire));

export const HAZARDS = {
  reduceTime: (s, x) => plus(s, x, s.g[s.random.pick(['ReduceMean', 'ReduceMax'])](x.wire, [axisOf(x)])),
  softmaxTime: (s, x) => plus(s, x, s.g.Softmax(x.wire, { axis: axisOf(x) })),
  reverse: (s, x) => s.derive(x, s.g.Slice(x.wire, [-1], [-END], [axisOf(x)], [-1])),
  lastFrame: (s, x) => plus(s, x, s.g.Slice(x.wire, [-1], [END], [axisOf(x)])),
  firstFrame: (s, x) => plus(s, x, s.g.Slice(x.wire, [0], [1], [axisOf(x)])),
  sumBackwards: (s, x) => s.derive(x, s.g.Mul(s.g.CumSum(x.wire, BigInt(axisOf(x)), { reverse: 1 }), 0.05)),
  scaleByLength: (s, x) => plus(s, x, s.g.Div(x.wire, s.g.Cast(s.timeOf(x), { to: dataType('float32') }))),
  repeat: (s, x) => s.retime(x, s.g.Concat(x.wire, s.g.Neg(x.wire), { axis: axisOf(x) }), (length) => 2 * length),

  stretch(s, x) {
    s.require(x.length(s.frames) <= 200); // Further on, the reference's float32 places are too coarse to compare with.
    return resizeTime(s, x, 2, { mode: 'linear', coordinate_transformation_mode: 'align_corners' });
  },

  wrap(s, x) {
    s.needs(x.length, 3);
    const before = s.random.integer(0, 2);
    return s.retime(
      x,
      s.g.Pad(x.wire, padsOn(x, axisOf(x), before, 2 - before), { mode: 'wrap' }),
      (length) => length + 2,
    );
  },

  secondHalf(s, x) {
    const sliced = s.g.Slice(x.wire, s.g.Div(s.timeOf(x), [2]), [END], [axisOf(x)]);
    return s.retime(x, sliced, (length) => Math.ceil(length / 2));
  },

  /** A reshape where a transpose was meant. */
  scramble(s, operand) {
    const x = s.arrange(operand, 2, 0);
    return s.derive(x, s.g.Reshape(x.wire, x.dims.toReversed()), { dims: x.dims.toReversed() });
  },

  padSame(s, operand) {
    const [x, stride] = [s.arrange(operand, 3, 2), s.random.integer(2, 3)];
    const attributes = { strides: [stride], auto_pad: s.random.pick(['SAME_UPPER', 'SAME_LOWER']) };
    const wire = conv(s.g, x.wire, x.dims[1], x.dims[1], [s.random.integer(stride, 5)], attributes);
    return s.retime(x, wire, (length) => Math.ceil(length / stride));
  },

  recurBackwards(s, operand) {
    const x = s.arrange(operand, 3, 0);
    return s.derive(x, recurrentSequence(s.g, 'GRU', x.wire, x.dims[2], x.dims[2], { direction: 'reverse' }));
  },

  /** Attention under a mask that is too weak to hide anything, or that hides the band and not the rest. */
  attendWidely(s, operand) {
    const x = s.project(operand, [1, TIME, 4]);
    s.require(x.length(s.frames) <= 200);
    s.needs(x.length, 8);
    const band = bandMask(s.g, x.wire, 1, 3, 0);
    const mask = s.random.pick([(scores) => s.g.Where(band, scores, -3), (scores) => s.g.Where(band, -1e9, scores)]);
    return s.derive(x, attention(s.g, s.g.Tanh(x.wire), 2, 2, mask));
  },
};
