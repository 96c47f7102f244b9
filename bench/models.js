// The kinds of audio model that people run, with random weights and channel counts that suit no vector width.
// Each is described as an entry of a cases.json is; see docs/benchmark.md.
import {
  attention,
  bandMask,
  batchNorm,
  conv,
  convTranspose,
  dense,
  layerNorm,
  recurrent,
  recurrentSequence,
} from '../tests/support/layers.js';
import { onnxModel } from '../tests/support/onnx.js';
import { tensor } from '../tests/support/tensors.js';

const END = 2 ** 31;

/** A step model's states: `hold(dims, update)` declares one, and `update` maps it to [result, next state]. */
function stepModel(name, dims, build, input = {}) {
  const state = {};
  const bytes = onnxModel((g) => {
    const next = {};
    const hold = (shapes, update) => {
      const names = shapes.map((_, index) => `state_${Object.keys(state).length + index}`);
      names.forEach((key, index) => (state[key] = { from: `${key}_out`, dims: shapes[index] }));
      const [result, ...updated] = update(...names.map((key) => g.input(key, state[key].dims)));
      names.forEach((key, index) => (next[`${key}_out`] = updated[index]));
      return result;
    };
    return { y: build(g, g.input('x', dims), hold), ...next };
  });
  return { name, kind: 'step', bytes, inputs: { x: { dims, ...input } }, state, outputs: { y: {} } };
}

function offlineModel(name, kind, { dims, axis, audio, ...rest }, build) {
  const bytes = onnxModel((g) => ({
    y: build(g, g.input('x', rest.slide ? dims.with(axis, rest.slide.size).with(0, 'N') : dims.with(axis, 'T'))),
  }));
  return { name, kind, bytes, inputs: { x: { dims, axis, audio } }, outputs: { y: {} }, ...rest };
}

/** One step of a recurrent cell over [1, batch, inputs]. */
function cellStep(g, hold, op, x, inputs, hidden, batch = 1) {
  const shapes = Array(op === 'LSTM' ? 2 : 1).fill([1, batch, hidden]);
  return hold(shapes, (...first) => {
    const [, ...last] = recurrent(g, op, x, inputs, hidden, { first });
    return [last[0], ...last];
  });
}

/** `x` with the frames before it on axis 2, which `dims` describes. */
const withHistory = (g, hold, x, dims) =>
  hold([dims], (history) => {
    const joined = g.Concat(history, x, { axis: 2 });
    return [joined, g.Slice(joined, [1], [END], [2])];
  });

function voiceDetectorStep(g, x, hold) {
  const bins = conv(g, g.Unsqueeze(x, [1]), 1, 2 * 97, [192], { strides: [96] });
  const [real, imaginary] = g.Split(g.Mul(bins, bins), [97, 97], { axis: 1, outputs: 2 });
  let y = g.Sqrt(g.Add(real, imaginary));
  for (const [inputs, outputs, stride] of [
    [97, 101, 1],
    [101, 59, 2],
    [59, 103, 2],
  ]) {
    y = g.Relu(conv(g, y, inputs, outputs, [3], { strides: [stride], pads: [1, 1] }));
  }
  return g.Sigmoid(dense(g, cellStep(g, hold, 'LSTM', g.Reshape(y, [1, 1, 103]), 103, 103), 103, 1));
}

function lstmMaskStep(g, x, hold) {
  const y = cellStep(g, hold, 'LSTM', cellStep(g, hold, 'LSTM', layerNorm(g, x, 241), 241, 117), 117, 117);
  return g.Mul(x, g.Sigmoid(dense(g, y, 117, 241)));
}

function memoryBlocksStep(g, x, hold) {
  let y = g.Relu(dense(g, x, 80, 107));
  for (let block = 0; block < 6; block++) {
    const projected = g.Transpose(dense(g, g.Relu(dense(g, y, 107, 211)), 211, 107), { perm: [0, 2, 1] });
    const memory = conv(g, withHistory(g, hold, projected, [1, 107, 18]), 107, 107, [19], { group: 107 });
    y = g.Add(y, g.Transpose(g.Mul(memory, 0.2), { perm: [0, 2, 1] }));
  }
  return g.Sigmoid(dense(g, y, 107, 1));
}

/** A convolutional recurrent denoiser over [1, 2, T, 161]. `past` and `remember` are what differs in a step model. */
function convolutionalRecurrent(g, x, past, remember) {
  const levels = [
    [2, 161],
    [11, 80],
    [19, 39],
    [19, 19],
  ];
  const skips = [x];
  for (const [index, [channels]] of levels.slice(1).entries()) {
    const y = conv(g, past(skips.at(-1), ...levels[index]), levels[index][0], channels, [2, 3], { strides: [1, 2] });
    skips.push(g.PRelu(batchNorm(g, y, channels), g.weights([channels, 1, 1], 0.3)));
  }
  const bands = g.Reshape(g.Transpose(skips.at(-1), { perm: [2, 3, 1, 0] }), [-1, 19, 19]);
  let y = g.Unsqueeze(g.Transpose(layerNorm(g, remember(bands), 19), { perm: [2, 0, 1] }), [0]);
  for (const level of [3, 2, 1]) {
    const shape = { strides: [1, 2], output_padding: [0, level === 2 ? 1 : 0] };
    y = g.Tanh(convTranspose(g, g.Add(y, skips[level]), levels[level][0], levels[level - 1][0], [1, 3], shape));
  }
  return g.Mul(x, y);
}

function amplifier(g, x) {
  let y = conv(g, x, 1, 13, [1]);
  for (let layer = 0; layer < 9; layer++) {
    const wide = conv(g, y, 13, 26, [3], { dilations: [2 ** layer], pads: [2 ** (layer + 1), 0] });
    const [filter, gate] = g.Split(wide, [13, 13], { axis: 1, outputs: 2 });
    y = g.Add(y, conv(g, g.Mul(g.Tanh(filter), g.Sigmoid(gate)), 13, 13, [1]));
  }
  return conv(g, y, 13, 1, [1]);
}

function codec(g, x) {
  const stages = [
    [11, 21, 2],
    [21, 43, 4],
    [43, 85, 5],
  ];
  const residual = (y, width) =>
    g.Add(y, conv(g, g.Elu(conv(g, y, width, width, [3], { pads: [2, 0] })), width, width, [1]));
  let y = conv(g, x, 1, 11, [7], { pads: [6, 0] });
  for (const [narrow, wide, stride] of stages) {
    y = g.Elu(conv(g, residual(y, narrow), narrow, wide, [2 * stride], { strides: [stride], pads: [stride, 0] }));
  }
  for (const [narrow, wide, stride] of stages.toReversed()) {
    y = residual(
      g.Elu(convTranspose(g, y, wide, narrow, [2 * stride], { strides: [stride], pads: [0, stride] })),
      narrow,
    );
  }
  return g.Tanh(conv(g, y, 11, 1, [7], { pads: [6, 0] }));
}

function keywordSpotter(g, x) {
  const hann = tensor([512], (index) => Math.sin((Math.PI * index) / 512) ** 2);
  const power = g.ReduceSumSquare(g.STFT(g.Unsqueeze(x, [2]), 160n, hann, 512n), [3], { keepdims: 0 });
  const bands = g.Log(g.Add(g.MatMul(power, g.Abs(g.weights([257, 41]))), 1e-3));
  let y = conv(g, g.Transpose(bands, { perm: [0, 2, 1] }), 41, 75, [1]);
  for (let block = 0; block < 5; block++) {
    const spread = conv(g, y, 75, 75, [11], { group: 75, pads: [8, 2] });
    y = g.Relu(g.Add(y, batchNorm(g, conv(g, spread, 75, 75, [1]), 75)));
  }
  return conv(g, y, 75, 13, [1]);
}

function localTransformer(g, x) {
  const band = bandMask(g, x, 1, 23, 0);
  let y = dense(g, x, 41, 90);
  for (let block = 0; block < 3; block++) {
    const mixed = attention(g, layerNorm(g, y, 90), 3, 30, (scores) => g.Where(band, scores, -Infinity));
    y = g.Add(y, dense(g, mixed, 90, 90));
    y = g.Add(y, dense(g, g.Relu(dense(g, layerNorm(g, y, 90), 90, 250)), 250, 90));
  }
  return dense(g, y, 90, 29);
}

function bidirectionalTagger(g, x) {
  const [states] = recurrent(g, 'LSTM', g.Transpose(x, { perm: [1, 0, 2] }), 41, 93, { direction: 'bidirectional' });
  return g.Softmax(dense(g, g.Reshape(states, [-1, 2 * 93]), 2 * 93, 29));
}

function windowEmbedding(g, x) {
  let y = g.Relu(conv(g, x, 1, 21, [3, 3]));
  for (const [inputs, outputs] of [
    [21, 35],
    [35, 51],
    [51, 67],
  ]) {
    const wide = g.Relu(
      conv(g, g.Relu(conv(g, y, inputs, outputs, [3, 1])), outputs, outputs, [3, 3], { pads: [0, 1, 0, 1] }),
    );
    y = g.MaxPool(wide, { kernel_shape: [2, 2], strides: [2, 2] });
  }
  return conv(g, y, 67, 91, [6, 3]);
}

export const generatedCases = () => [
  stepModel('voice-detector-step', [1, 480], voiceDetectorStep, { audio: true }),
  stepModel('lstm-mask-step', [1, 1, 241], lstmMaskStep),
  stepModel('memory-blocks-step', [1, 1, 80], memoryBlocksStep),
  stepModel('crn-step', [1, 2, 1, 161], (g, x, hold) =>
    convolutionalRecurrent(
      g,
      x,
      (y, channels, bins) => withHistory(g, hold, y, [1, channels, 1, bins]),
      (y) => cellStep(g, hold, 'GRU', y, 19, 19, 19),
    ),
  ),
  offlineModel('crn', 'stream', { dims: [1, 2, 100, 161], axis: 2, hop: 1 }, (g, x) =>
    convolutionalRecurrent(
      g,
      x,
      (y) => g.Pad(y, [0, 0, 1, 0, 0, 0, 0, 0]),
      (y) => recurrentSequence(g, 'GRU', y, 19, 19),
    ),
  ),
  offlineModel('amplifier', 'stream', { dims: [1, 1, 8192], axis: 2, hop: 128, audio: true }, amplifier),
  offlineModel('codec', 'stream', { dims: [1, 1, 8000], axis: 2, hop: 320, audio: true }, codec),
  offlineModel('keyword-spotter', 'stream', { dims: [1, 32000], axis: 1, hop: 640, audio: true }, keywordSpotter),
  offlineModel('local-transformer', 'stream', { dims: [1, 100, 41], axis: 1, hop: 4 }, localTransformer),
  offlineModel(
    'window-embedding',
    'stream',
    { dims: [1, 1, 238, 32], axis: 2, hop: 8, slide: { size: 78, hop: 8 } },
    windowEmbedding,
  ),
  offlineModel('bidirectional-tagger', 'whole', { dims: [1, 200, 41], axis: 1 }, bidirectionalTagger),
];
