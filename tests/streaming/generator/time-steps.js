// Steps that reach along time, and stream.
import { attention, bandMask, conv, convTranspose, positions, recurrentSequence } from '../../support/layers.js';
import { dataType } from '../../support/onnx.js';
import { tensor } from '../../support/tensors.js';
import { axisOf, divisors, END, frameSize, padsOn, range, TIME } from './scope.js';

/** `x` as a convolution takes it, with one or two spatial axes. Time is one of them, or now and then the batch. */
function spatial(s, x) {
  if (axisOf(x) >= 2 && x.dims.length <= 4 && s.random.chance(0.8)) return x;
  const rank = s.random.integer(3, 4);
  return s.arrange(x, rank, s.random.chance(0.1) ? 0 : s.random.integer(2, rank - 1));
}

/** A kernel's size, stride, dilation and padding on each spatial axis. `most` bounds the padding. */
function sweepsFor(s, x, most) {
  return x.dims.slice(2).map(() => {
    const size = s.random.pick([1, 1, 2, 3, 3, 4, 5]);
    const [stride, dilation] = [s.random.pick([1, 1, 1, 1, 2, 2, 3, 4]), s.random.pick([1, 1, 1, 2, 3])];
    const span = (size - 1) * dilation + 1;
    const before = s.random.pick([0, most(size, span), s.random.integer(0, most(size, span))]);
    const keepsLength = Math.max(0, Math.min(most(size, span), span - 1 - before));
    const after = s.random.chance(0.7) ? keepsLength : s.random.integer(0, most(size, span));
    return { size, stride, dilation, span, before, after };
  });
}

const sizesOf = (sweeps) => sweeps.map(({ size }) => size);

const attributesOf = (sweeps) => ({
  strides: sweeps.map(({ stride }) => stride),
  dilations: sweeps.map(({ dilation }) => dilation),
  pads: ['before', 'after'].flatMap((side) => sweeps.map((sweep) => sweep[side])),
});

const placements = (length, { stride, span, before, after }) =>
  Math.floor((length + before + after - span) / stride) + 1;

/** The result of sweeping over `x`, where `count(length, sweep)` is what becomes of a spatial axis. */
function swept(s, x, wire, channels, sweeps, count) {
  const sizes = x.dims.slice(2).map((dim, index) => (dim === TIME ? [TIME] : [count(dim, sweeps[index]), dim]));
  s.require(sizes.every(([size, dim]) => dim === undefined || size > 0));
  const change = (length) => (axisOf(x) === 0 ? length : count(length, sweeps[axisOf(x) - 2]));
  return s.retime(x, wire, change, [x.dims[0], channels, ...sizes.map(([size]) => size)]);
}

function groupsFor(s, x) {
  const group = s.random.pick([1, 1, x.dims[1], s.random.pick(divisors(x.dims[1]))]);
  return [group, group === 1 ? s.channels() : group * s.random.pick([1, 1, 2, 3])];
}

export function sliceTime(s, x, start, dropped, step = 1) {
  const sliced = s.g.Slice(x.wire, [start], [dropped ? -dropped : END], [axisOf(x)], [step]);
  return s.retime(x, sliced, (length) => Math.ceil((length - start - dropped) / step));
}

export function padTime(s, x, before, after, mode = 'constant') {
  s.needs(x.length, mode === 'reflect' ? Math.max(before, after) + 1 : 1 - Math.min(0, before) - Math.min(0, after));
  const value = mode === 'constant' && s.random.chance() ? [s.random.real()] : [];
  const padded = s.g.Pad(x.wire, padsOn(x, axisOf(x), before, after), ...value, { mode });
  return s.retime(x, padded, (length) => before + length + after);
}

export function resizeTime(s, operand, scale, attributes) {
  const x = s.arrange(operand, 3, 2);
  return s.retime(x, s.g.Resize(x.wire, null, tensor([3], [1, 1, scale]), attributes), (length) =>
    Math.floor(length * scale),
  );
}

/** Each frame's index, as floats that broadcast against `x`. */
function frameIndex(s, x) {
  const index = s.g.Cast(positions(s.g, x.wire, axisOf(x)), { to: dataType('float32') });
  return s.g.Reshape(
    index,
    x.dims.map((dim) => (dim === TIME ? -1 : 1)),
  );
}

export const TIME_STEPS = {
  convolve(s, operand) {
    const x = spatial(s, operand);
    const [[group, outputs], sweeps] = [groupsFor(s, x), sweepsFor(s, x, (_, span) => span)];
    const wire = conv(s.g, x.wire, x.dims[1], outputs, sizesOf(sweeps), { group, ...attributesOf(sweeps) });
    return swept(s, x, wire, outputs, sweeps, placements);
  },

  /** With enough channels for the kernels that save multiplications on neighbouring frames. */
  convolveWide(s, operand) {
    const [inputs, outputs, bins] = [
      s.random.integer(16, 50),
      s.random.integer(16, 50),
      s.random.pick([[], [], [5], [12]]),
    ];
    const x = s.project(operand, [1, inputs, TIME, ...bins]);
    const sweeps = sweepsFor(s, x, (_, span) => span).map((sweep) => ({ ...sweep, stride: 1 }));
    const wire = conv(s.g, x.wire, inputs, outputs, sizesOf(sweeps), attributesOf(sweeps));
    return swept(s, x, wire, outputs, sweeps, placements);
  },

  /** An STFT or its inverse as exporters write them, with a windowed Fourier basis for weights. */
  fourier(s, operand) {
    const [size, stride, inverse] = [s.random.pick([32, 48, 64]), s.random.pick([4, 8, 12]), s.random.chance(0.3)];
    const bins = size / 2 + 1;
    const basis = tensor([2 * bins, 1, size], (at) => {
      const [row, tap] = [Math.floor(at / size), at % size];
      const turn = (2 * Math.PI * (row % bins) * tap) / size;
      return ((row < bins ? Math.cos(turn) : -Math.sin(turn)) * Math.sin((Math.PI * tap) / size)) / Math.sqrt(size);
    });
    const x = s.project(operand, [1, inverse ? 2 * bins : 1, TIME]);
    if (inverse) {
      return s.retime(
        x,
        s.g.ConvTranspose(x.wire, basis, { strides: [stride] }),
        (length) => (length - 1) * stride + size,
        [1, 1, TIME],
      );
    }
    const wire = s.g.Conv(x.wire, basis, { strides: [stride], pads: [size - stride, 0] });
    return s.retime(x, wire, (length) => Math.floor(length / stride), [1, 2 * bins, TIME]);
  },

  convolveTransposed(s, operand) {
    const x = spatial(s, operand);
    const [[group, outputs], sweeps] = [groupsFor(s, x), sweepsFor(s, x, (_, span) => Math.floor(span / 2))];
    for (const sweep of sweeps) sweep.extra = s.random.chance(0.3) ? s.random.integer(0, sweep.stride - 1) : 0;
    const attributes = { group, ...attributesOf(sweeps), output_padding: sweeps.map(({ extra }) => extra) };
    const wire = convTranspose(s.g, x.wire, x.dims[1], outputs, sizesOf(sweeps), attributes);
    const count = (length, { stride, span, before, after, extra }) =>
      (length - 1) * stride + span + extra - before - after;
    return swept(s, x, wire, outputs, sweeps, count);
  },

  pool(s, operand) {
    const [x, op] = [spatial(s, operand), s.random.pick(['MaxPool', 'AveragePool', 'LpPool'])];
    const sweeps = sweepsFor(s, x, (size) => size - 1);
    // A dilated window can miss a short input altogether, and ONNX does not say what it then holds.
    for (const [index, { dilation }] of sweeps.entries()) {
      if (x.dims[index + 2] === TIME) s.needs(x.length, dilation);
      else s.require(x.dims[index + 2] >= dilation);
    }
    const ceil = op !== 'LpPool' && s.random.chance(0.3);
    const counting = op === 'AveragePool' ? { count_include_pad: s.random.integer(0, 1) } : {};
    const wire = s.g[op](x.wire, {
      kernel_shape: sizesOf(sweeps),
      ...attributesOf(sweeps),
      ceil_mode: +ceil,
      ...counting,
    });
    const roundedUp = (length, sweep) => {
      const count = placements(length + sweep.stride - 1, sweep);
      return placements(length, sweep) < 1 ? 0 : Math.min(count, Math.ceil((length + sweep.before) / sweep.stride));
    };
    return swept(s, x, wire, x.dims[1], sweeps, ceil ? roundedUp : placements);
  },

  padTime(s, x) {
    const mode = s.random.pick(['constant', 'constant', 'edge', 'reflect']);
    return padTime(s, x, ...range(2).map(() => s.random.integer(mode === 'constant' ? -2 : 0, 4)), mode);
  },

  delay(s, x) {
    const frames = s.random.pick([-2, -1, 1, 2, 7]);
    return padTime(s, x, frames, -frames);
  },

  sliceTime: (s, x) => sliceTime(s, x, s.random.integer(0, 3), s.random.integer(0, 3), s.random.pick([1, 1, 2, 3])),

  /** Joins a constant, or the stream's own first frames, to one of its ends. */
  extend(s, x) {
    const [count, axis, own] = [s.random.integer(1, 3), axisOf(x), s.random.chance()];
    s.needs(x.length, count);
    const piece = own ? s.g.Neg(s.g.Slice(x.wire, [0], [count], [axis])) : s.g.weights(x.dims.with(axis, count), 1);
    const parts = own || s.random.chance() ? [piece, x.wire] : [x.wire, piece];
    return s.retime(x, s.g.Concat(...parts, { axis }), (length) => length + count);
  },

  resize(s, x) {
    const coordinates = s.random.pick(['asymmetric', 'half_pixel']);
    const kind = s.random.pick([{ mode: 'nearest', nearest_mode: 'floor' }, { mode: 'linear' }]);
    return resizeTime(s, x, s.random.pick([2, 2, 3, 4, 0.5]), { ...kind, coordinate_transformation_mode: coordinates });
  },

  stackFrames(s, operand) {
    const [x, count] = [s.moveTime(operand, 0), s.random.integer(2, 4)];
    const whole = s.g.Slice(x.wire, [0], s.g.Mul(s.g.Div(s.timeOf(x), [count]), [count]), [0]);
    const dims = s.random.chance() ? [TIME, count * frameSize(x)] : [TIME, count, ...x.dims.slice(1)];
    return s.retime(x, s.g.Reshape(whole, dims), (length) => Math.floor(length / count), dims);
  },

  unstackFrames(s, operand) {
    const x = s.moveTime(operand, 0);
    const count = s.random.pick(divisors(frameSize(x)).filter((divisor) => divisor <= 4));
    const dims = [TIME, frameSize(x) / count];
    return s.retime(x, s.g.Reshape(x.wire, dims), (length) => length * count, dims);
  },

  /** A dense layer on rows that merge time with the batch, as exporters write one. */
  mergeWithBatch(s, operand) {
    const x = s.arrange(operand, 3, s.random.integer(0, 1));
    const [outputs, inputs] = [s.channels(), x.dims[2]];
    const rows = s.g.Gemm(s.g.Reshape(x.wire, [-1, inputs]), s.g.weights([outputs, inputs]), s.g.weights([outputs]), {
      transB: 1,
    });
    return s.derive(x, s.g.Reshape(rows, x.dims.with(2, outputs)), { dims: x.dims.with(2, outputs) });
  },

  spectrum(s, operand) {
    const x = s.arrange(operand, 2, 1);
    const [size, hop] = [s.random.pick([4, 6, 8, 10, 16]), s.random.pick([1, 2, 3, 4, 6, 8])];
    const wire = s.g.STFT(s.g.Unsqueeze(x.wire, [2]), BigInt(hop), s.g.weights([size]), BigInt(size));
    return s.retime(x, wire, (length) => Math.floor((length - size) / hop) + 1, [x.dims[0], TIME, size / 2 + 1, 2]);
  },

  recur(s, operand) {
    const [x, hidden, op] = [s.arrange(operand, 3, 0), s.channels(), s.random.pick(['RNN', 'GRU', 'GRU', 'LSTM'])];
    const first = s.random.chance(0.3)
      ? range(op === 'LSTM' ? 2 : 1).map(() => s.g.weights([1, x.dims[1], hidden], 1))
      : [];
    const reset = op === 'GRU' ? { linear_before_reset: s.random.integer(0, 1) } : {};
    const wire = recurrentSequence(s.g, op, x.wire, x.dims[2], hidden, { first, ...reset });
    return s.derive(x, wire, { dims: x.dims.with(2, hidden) });
  },

  scan(s, operand) {
    const x = s.moveTime(operand, 0);
    const dims = x.dims.slice(1);
    const body = s.g.subgraph((g) => {
      const [state, frame] = [g.input('carried', dims), g.input('frame', dims)];
      const next = g.Add(g.Mul(state, s.g.weights(dims, 0.9)), g.Tanh(frame));
      return { next, result: g.Sub(frame, s.random.pick([state, next])) };
    });
    return s.derive(x, s.g.Scan(s.g.weights(dims, 1), x.wire, { body, num_scan_inputs: 1, outputs: 2 })[1]);
  },

  runningMean(s, x) {
    const sums = s.g.CumSum(x.wire, BigInt(axisOf(x)), { exclusive: +s.random.chance(0.2) });
    return s.derive(x, s.g.Div(sums, s.g.Add(frameIndex(s, x), 1)));
  },

  position: (s, x) => s.derive(x, s.g.Add(x.wire, s.g.Sin(s.g.Mul(frameIndex(s, x), s.weightsFor(x, 0.1))))),

  attend(s, operand) {
    const [heads, size] = [s.random.integer(1, 3), s.random.integer(1, 6)];
    const x = s.project(operand, [1, TIME, heads * size]);
    s.require(x.length(s.frames) <= 200);
    const band = bandMask(s.g, x.wire, 1, s.random.integer(0, 6), s.random.pick([0, 0, 1, 3]));
    const mask = s.random.pick([
      (scores) => s.g.Where(band, scores, -Infinity),
      (scores) => s.g.Where(s.g.Not(band), -1e9, scores),
      (scores) => s.g.Add(scores, s.g.Where(band, 0, -Infinity)),
    ]);
    return s.derive(x, attention(s.g, s.g.Tanh(x.wire), heads, size, mask));
  },
};
