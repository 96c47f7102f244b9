// Every rule for an operator that reaches along time, held to the one contract.
import { expectStreams } from '../support/contract.js';
import { conv, convTranspose, lengthOf, positions, recurrent, recurrentSequence } from '../support/layers.js';
import { dataType, onnxModel } from '../support/onnx.js';
import { tensor } from '../support/tensors.js';

const END = 2 ** 31;
const [AUDIO, SERIES, IMAGE, STEPS] = [
  [1, 'T'],
  [1, 3, 'T'],
  [1, 4, 'T', 7],
  ['T', 2, 3],
];
const float = (g, x) => g.Cast(x, { to: dataType('float32') });
const timeOf = (g, x, axis = 2) => g.Slice(g.Shape(x), [axis], [axis + 1]);
const pool = (op, size, attributes) => (g, x) => g[op](x, { kernel_shape: [size], ...attributes });
const resize = (scale, mode, coordinates, rounding) => (g, x) =>
  g.Resize(x, null, tensor([3], [1, 1, scale]), {
    mode,
    coordinate_transformation_mode: coordinates,
    nearest_mode: rounding,
  });
const stft = (g, x, size, hop) => g.STFT(g.Unsqueeze(x, [2]), BigInt(hop), g.weights([size]), BigInt(size));

/** [1, frames, size] by a Gather, as `unfold` and `tf.signal.frame` are exported. */
function gatherFrames(g, x, size, hop) {
  const starts = g.Range(0n, g.Sub(lengthOf(g, x, 1), BigInt(size - 1)), BigInt(hop));
  return g.Gather(
    x,
    g.Add(
      g.Unsqueeze(starts, [1]),
      tensor([1, size], (index) => index, 'int64'),
    ),
    { axis: 1 },
  );
}

/** Overlap-adds [1, frames, size] by a transposed convolution with the identity. */
const overlapAdd = (g, frames, size, hop) =>
  g.ConvTranspose(
    g.Transpose(frames, { perm: [0, 2, 1] }),
    tensor([size, 1, size], (index) => index % (size + 1) === 0),
    { strides: [hop] },
  );

function scan(g, x, attributes) {
  const body = g.subgraph((step) => {
    const [state, frame] = [step.input('state', [2, 3]), step.input('frame', [2, 3])];
    const next = step.Tanh(step.Add(step.MatMul(state, g.weights([3, 3])), frame));
    return { next, result: step.Mul(next, frame) };
  });
  return g.Scan(g.weights([2, 3]), x, { body, num_scan_inputs: 1, outputs: 2, ...attributes })[1];
}

function cumulativeNorm(g, x) {
  const count = g.Mul(g.Add(float(g, positions(g, x, 2)), 1), 3);
  const runningMean = (y) => g.Div(g.CumSum(g.ReduceSum(y, [1]), 2n), count);
  const mean = runningMean(x);
  return g.Div(g.Sub(x, mean), g.Sqrt(g.Add(g.Sub(runningMean(g.Mul(x, x)), g.Mul(mean, mean)), 0.01)));
}

// A case is [name, the input's dims, the graph, options of the contract].
const RULES = {
  Conv: [
    ['with no padding', SERIES, (g, x) => conv(g, x, 3, 5, [4])],
    ['with no bias', SERIES, (g, x) => g.Conv(x, g.weights([5, 3, 3]))],
    ['causal and dilated', SERIES, (g, x) => conv(g, x, 3, 5, [3], { dilations: [4], pads: [8, 0] })],
    ['centred', SERIES, (g, x) => conv(g, x, 3, 5, [5], { pads: [2, 2] })],
    ['with SAME padding', SERIES, (g, x) => conv(g, x, 3, 5, [4], { auto_pad: 'SAME_UPPER' })],
    ['padded by more than its kernel', SERIES, (g, x) => conv(g, x, 3, 5, [2], { pads: [5, 4] })],
    ['strided', SERIES, (g, x) => conv(g, x, 3, 5, [7], { strides: [5], pads: [3, 1] })],
    ['with a stride longer than its kernel', SERIES, (g, x) => conv(g, x, 3, 5, [2], { strides: [5] })],
    ['depthwise', SERIES, (g, x) => conv(g, x, 3, 6, [3], { group: 3, pads: [2, 0] })],
    [
      'padded on both sides and then chomped',
      SERIES,
      (g, x) => g.Slice(conv(g, x, 3, 5, [4], { pads: [3, 3] }), [0], [-3], [2]),
    ],
    [
      'in two dimensions and groups',
      IMAGE,
      (g, x) => conv(g, x, 4, 6, [3, 2], { group: 2, strides: [2, 2], dilations: [2, 1], pads: [1, 0, 2, 1] }),
    ],
    ['in two dimensions, time last', [1, 2, 5, 'T'], (g, x) => conv(g, x, 2, 3, [3, 3], { pads: [1, 2, 1, 0] })],
    ['in three dimensions', [1, 2, 4, 'T', 3], (g, x) => conv(g, x, 2, 3, [2, 3, 2], { pads: [0, 1, 1, 1, 1, 0] })],
    ['with time as its batch', ['T', 3, 9], (g, x) => conv(g, x, 3, 5, [3], { strides: [2] })],
    ['with a batch of three', [3, 3, 'T'], (g, x) => conv(g, x, 3, 5, [3], { pads: [1, 1] })],
  ],
  pools: [
    [
      'MaxPool, strided and dilated',
      SERIES,
      pool('MaxPool', 3, { strides: [2], dilations: [2], pads: [1, 1] }),
      { shortest: 3 },
    ],
    ['MaxPool, ceil_mode', SERIES, pool('MaxPool', 3, { strides: [3], ceil_mode: 1 }), { shortest: 3 }],
    [
      'MaxPool, two dimensions',
      IMAGE,
      (g, x) => g.MaxPool(x, { kernel_shape: [2, 3], strides: [2, 2], pads: [1, 1, 0, 1] }),
    ],
    ...[0, 1].flatMap((count_include_pad) => [
      [
        `AveragePool, count_include_pad ${count_include_pad}`,
        SERIES,
        pool('AveragePool', 4, { strides: [2], pads: [3, 2], count_include_pad }),
      ],
      [
        `AveragePool, count_include_pad ${count_include_pad}, ceil_mode`,
        SERIES,
        pool('AveragePool', 4, { strides: [3], pads: [1, 1], ceil_mode: 1, count_include_pad }),
        { shortest: 2, length: 66 },
      ],
      [
        `AveragePool, count_include_pad ${count_include_pad}, two dimensions`,
        IMAGE,
        (g, x) => g.AveragePool(x, { kernel_shape: [3, 3], pads: [1, 1, 1, 1], count_include_pad }),
      ],
    ]),
    ['LpPool', SERIES, pool('LpPool', 3, { strides: [2], pads: [1, 1] })],
    ['LpPool, p = 3', SERIES, pool('LpPool', 2, { p: 3 }), { shortest: 2 }],
  ],
  ConvTranspose: [
    ['with overlap', SERIES, (g, x) => convTranspose(g, x, 3, 2, [7], { strides: [3] })],
    ['with no overlap', SERIES, (g, x) => convTranspose(g, x, 3, 2, [4], { strides: [4] })],
    ['with gaps', SERIES, (g, x) => convTranspose(g, x, 3, 2, [2], { strides: [5] })],
    ['cropped', SERIES, (g, x) => convTranspose(g, x, 3, 2, [8], { strides: [4], pads: [2, 2] })],
    [
      'with output padding',
      SERIES,
      (g, x) => convTranspose(g, x, 3, 2, [3], { strides: [2], pads: [1, 1], output_padding: [1] }),
    ],
    [
      'dilated, in groups',
      SERIES,
      (g, x) => convTranspose(g, x, 3, 6, [3], { group: 3, dilations: [2], pads: [0, 4] }),
    ],
    ['in two dimensions', IMAGE, (g, x) => convTranspose(g, x, 4, 3, [3, 3], { strides: [2, 2], pads: [0, 1, 1, 1] })],
    [
      'after a lookahead',
      SERIES,
      (g, x) => convTranspose(g, conv(g, x, 3, 5, [4], { pads: [0, 3] }), 5, 2, [4], { strides: [2] }),
    ],
  ],
  Resize: [
    ['nearest, as PyTorch exports it', SERIES, resize(3, 'nearest', 'asymmetric', 'floor')],
    ['nearest, from half pixels', SERIES, resize(2, 'nearest', 'half_pixel')],
    ['nearest, rounding up', SERIES, resize(4, 'nearest', 'asymmetric', 'ceil')],
    ['nearest, downwards', SERIES, resize(0.5, 'nearest', 'asymmetric', 'floor')],
    ['nearest, by 3 / 2', SERIES, resize(1.5, 'nearest', 'asymmetric', 'floor')],
    ['linear, from half pixels', SERIES, resize(4, 'linear', 'half_pixel')],
    ['linear, asymmetric', SERIES, resize(3, 'linear', 'asymmetric')],
    ['linear, downwards', SERIES, resize(0.25, 'linear', 'half_pixel')],
    ['linear, on two axes', IMAGE, (g, x) => g.Resize(x, null, tensor([4], [1, 1, 2, 2]), { mode: 'linear' })],
    ['to sizes computed from the shape', SERIES, (g, x) => g.Resize(x, null, null, g.Mul(g.Shape(x), [1, 1, 2]))],
  ],
  spectra: [
    ['STFT', AUDIO, (g, x) => stft(g, x, 16, 4)],
    ['STFT of an odd size and hop', AUDIO, (g, x) => stft(g, x, 15, 7)],
    [
      'STFT, centred by reflection',
      AUDIO,
      (g, x) => stft(g, g.Pad(x, [0, 8, 0, 8], { mode: 'reflect' }), 16, 8),
      { shortLengths: [0, 4, 9, 10, 17] },
    ],
    [
      'STFT as a convolution',
      [1, 1, 'T'],
      (g, x) => {
        const wave = (index) => (Math.PI * (Math.floor(index / 16) % 9) * (index % 16)) / 8;
        return g.Conv(
          x,
          tensor([18, 1, 16], (index) => (index < 144 ? Math.cos(wave(index)) : -Math.sin(wave(index)))),
          { strides: [6] },
        );
      },
    ],
    [
      'STFT as a Gather of frames',
      AUDIO,
      (g, x) => g.DFT(g.Unsqueeze(gatherFrames(g, x, 8, 3), [3]), { axis: 2, onesided: 1 }),
      { shortest: 8 },
    ],
    ['a Gather of frames with gaps', AUDIO, (g, x) => gatherFrames(g, x, 3, 5), { shortest: 3 }],
    [
      'STFT and its inverse',
      AUDIO,
      (g, x) => {
        const spectrum = g.STFT(g.Unsqueeze(x, [2]), 4n, g.weights([8]), 8n, { onesided: 0 });
        return overlapAdd(g, g.Gather(g.DFT(spectrum, { axis: 2, inverse: 1 }), 0n, { axis: 3 }), 8, 4);
      },
      { shortest: 8 },
    ],
  ],
  Slice: [
    ...[0, 1, 2, 7].map((start) => [
      `every third frame from ${start}`,
      SERIES,
      (g, x) => g.Slice(x, [start], [END], [2], [3]),
    ]),
    ['to a negative end', SERIES, (g, x) => g.Slice(x, [2], [-3], [2])],
    ['to a negative end, with a step', SERIES, (g, x) => g.Slice(x, [1], [-2], [2], [2])],
    [
      'to an end computed from the shape',
      SERIES,
      (g, x) => g.Slice(x, [0], g.Sub(timeOf(g, x), [4]), [2]),
      { shortest: 4 },
    ],
    [
      'to the length of another wire',
      SERIES,
      (g, x) => {
        const coarse = conv(g, x, 3, 2, [4], { strides: [4], pads: [3, 0] });
        return g.Add(x, g.Slice(convTranspose(g, coarse, 2, 3, [8], { strides: [4] }), [0], timeOf(g, x), [2]));
      },
    ],
    ['on time and another axis at once', IMAGE, (g, x) => g.Slice(x, [1, 3], [-1, 6], [2, 3])],
  ],
  Pad: [
    ['with a constant', SERIES, (g, x) => g.Pad(x, [0, 0, 3, 0, 0, 2], 0.5)],
    [
      'of one stream in several ways, beside the stream itself',
      SERIES,
      (g, x) => {
        const y = conv(g, x, 3, 3, [1]);
        const taps = (before, after, value) =>
          conv(g, g.Pad(y, [0, 0, before, 0, 0, after], value), 3, 3, [before + after + 1]);
        return g.Sum(taps(2, 0, 0.5), y, taps(5, 0, 0.5), taps(3, 0, -1), taps(1, 2, 0.5));
      },
    ],
    [
      'of padding, with another value',
      SERIES,
      (g, x) => g.Pad(g.Pad(conv(g, x, 3, 2, [1]), [0, 0, 0, 0, 0, 2], 0.5), [0, 0, 3, 0, 0, 1], -2),
    ],
    ['with the edge', SERIES, (g, x) => g.Pad(x, [0, 0, 3, 0, 0, 2], { mode: 'edge' })],
    ['by reflection', SERIES, (g, x) => g.Pad(x, [0, 0, 4, 0, 0, 2], { mode: 'reflect' }), { shortest: 5 }],
    ['by negative amounts', SERIES, (g, x) => g.Pad(x, [0, 0, -2, 0, 0, -1]), { shortest: 3 }],
    [
      'on time and another axis at once',
      IMAGE,
      (g, x) => g.Pad(x, [0, 0, 2, 1, 0, 0, 1, 3], { mode: 'reflect' }),
      { shortest: 3 },
    ],
    [
      'up to a multiple of the stride',
      SERIES,
      (g, x) => {
        const missing = g.Mod(g.Sub([5], g.Mod(timeOf(g, x), [5])), [5]);
        return conv(g, g.Pad(x, g.Concat([0, 0, 0, 0, 0], missing, { axis: 0 })), 3, 2, [5], { strides: [5] });
      },
    ],
  ],
  Concat: [
    [
      'of the first frame, picked by index',
      AUDIO,
      (g, x) =>
        g.Concat(
          g.Unsqueeze(g.Gather(x, 0n, { axis: 1 }), [1]),
          g.Sub(g.Slice(x, [1], [END], [1]), g.Slice(x, [0], [-1], [1])),
          { axis: 1 },
        ),
    ],
    [
      'of the head of a padded stream',
      SERIES,
      (g, x) => g.Concat(g.Neg(g.Slice(conv(g, x, 3, 3, [1], { pads: [2, 0] }), [0], [2], [2])), x, { axis: 2 }),
    ],
    [
      'of constants on both sides',
      SERIES,
      (g, x) => g.Concat(g.weights([1, 3, 2]), x, g.weights([1, 3, 4]), { axis: 2 }),
    ],
    [
      'of the first frame, for pre-emphasis',
      AUDIO,
      (g, x) => {
        const rest = g.Sub(g.Slice(x, [1], [END], [1]), g.Mul(g.Slice(x, [0], [-1], [1]), 0.97));
        return g.Concat(g.Slice(x, [0], [1], [1]), rest, { axis: 1 });
      },
    ],
    [
      'of a bounded head of another stream',
      SERIES,
      (g, x) => g.Concat(g.Slice(conv(g, x, 3, 3, [3]), [0], [4], [2]), x, { axis: 2 }),
    ],
  ],
  Reshape: [
    [
      'unstacks frames across an axis that lies innermost in memory',
      [6, 'T'],
      (g, x) => {
        const frames = g.Reshape(g.Transpose(stft(g, x, 4, 3), { perm: [1, 0, 2, 3] }), [-1, 1, 6, 2]);
        return g.Transpose(frames, { perm: [1, 2, 0, 3] });
      },
      { shortest: 4 },
    ],
    ['stacks frames', [1, 'T', 3], (g, x) => g.Reshape(x, [1, -1, 12]), { multiple: 4 }],
    ['splits time', SERIES, (g, x) => g.Reshape(x, [1, 3, -1, 2]), { multiple: 2 }],
    ['unstacks frames', [1, 'T', 6], (g, x) => g.Reshape(x, [1, -1, 2])],
    ['regroups frames', [1, 'T', 3], (g, x) => g.Reshape(x, [1, -1, 2]), { multiple: 2 }],
    [
      'shuffles channels into time',
      [1, 6, 'T'],
      (g, x) => g.Reshape(g.Transpose(g.Reshape(x, [1, 2, 3, -1]), { perm: [0, 1, 3, 2] }), [1, 2, -1]),
    ],
    [
      'merges time with the batch, and back',
      [2, 'T', 3],
      (g, x) => g.Reshape(g.Gemm(g.Reshape(x, [-1, 3]), g.weights([3, 5])), [2, -1, 5]),
    ],
    [
      'merges time with the batch around a recurrence over frequency',
      [2, 'T', 5, 3],
      (g, x) => {
        const bands = g.Transpose(g.Reshape(x, [-1, 5, 3]), { perm: [1, 0, 2] });
        const [states] = recurrent(g, 'GRU', bands, 3, 4, { direction: 'bidirectional' });
        return g.Reshape(g.Transpose(states, { perm: [2, 0, 1, 3] }), [2, -1, 5, 8]);
      },
    ],
  ],
  'an operator that carries time': [
    ['Transpose', IMAGE, (g, x) => g.Transpose(x, { perm: [3, 0, 1, 2] })],
    ['Einsum', IMAGE, (g, x) => g.Einsum(x, g.weights([4, 7, 5]), { equation: 'bctf,cfo->bot' })],
    ['Einsum of two streams', IMAGE, (g, x) => g.Einsum(x, g.Tanh(x), { equation: 'bctf,bdtf->btcd' })],
    ['MatMul with time as its columns', SERIES, (g, x) => g.MatMul(g.weights([5, 3]), x)],
    ['a reduction over channels', IMAGE, (g, x) => g.ReduceLogSumExp(x, [1, 3], { keepdims: 0 })],
    ['ArgMax', IMAGE, (g, x) => g.declare(g.ArgMax(x, { axis: 3 }), 'int64')],
    ['a comparison', SERIES, (g, x) => g.declare(g.Greater(x, 0), 'bool')],
    ['TopK', IMAGE, (g, x) => g.TopK(x, [3], { outputs: 2 })[0]],
    ['CumSum over frequency', IMAGE, (g, x) => g.CumSum(x, 3n, { reverse: 1 })],
    ['GatherElements', IMAGE, (g, x) => g.GatherElements(g.Tanh(x), g.ArgMin(x, { axis: 3 }), { axis: 3 })],
    ['a lookup by the stream', SERIES, (g, x) => g.Gather(g.weights([3, 5]), g.ArgMax(x, { axis: 1, keepdims: 0 }))],
    [
      'Expand to the stream’s shape',
      SERIES,
      (g, x) => g.Concat(x, g.Expand(g.weights([3, 1]), g.Shape(x)), { axis: 1 }),
    ],
    ['DepthToSpace', IMAGE, (g, x) => g.DepthToSpace(x, { blocksize: 2 })],
  ],
  joins: [
    [
      'of a branch that looks ahead with one that does not',
      SERIES,
      (g, x) => g.Add(x, conv(g, x, 3, 3, [7], { pads: [3, 3] })),
    ],
    [
      'of three delays, with broadcasting',
      SERIES,
      (g, x) => g.Sum(x, conv(g, x, 3, 1, [3], { pads: [0, 2] }), conv(g, x, 3, 3, [6], { pads: [0, 5] })),
    ],
    [
      'by Concat on channels',
      SERIES,
      (g, x) => g.Concat(g.Slice(x, [1], [-1], [2]), conv(g, x, 3, 5, [3]), { axis: 1 }),
    ],
    [
      'by Where',
      SERIES,
      (g, x) => g.Where(g.Greater(g.Pad(x, [0, 0, -3, 0, 0, 3]), 0), x, g.Pad(x, [0, 0, 2, 0, 0, -2])),
      { shortest: 4, prompt: false },
    ],
    [
      'across a change of rate',
      SERIES,
      (g, x) =>
        g.Mul(
          x,
          convTranspose(g, conv(g, x, 3, 5, [8], { strides: [4], pads: [2, 2] }), 5, 3, [8], {
            strides: [4],
            pads: [2, 2],
          }),
        ),
      { multiple: 4 },
    ],
  ],
  state: [
    ...['RNN', 'GRU', 'LSTM'].map((op) => [op, STEPS, (g, x) => recurrent(g, op, x, 3, 5)[0]]),
    ['GRU, linear before reset', STEPS, (g, x) => recurrentSequence(g, 'GRU', x, 3, 9, { linear_before_reset: 1 })],
    [
      'LSTM from a learned state',
      STEPS,
      (g, x) => recurrentSequence(g, 'LSTM', x, 3, 5, { first: [g.weights([1, 2, 5]), g.weights([1, 2, 5])] }),
    ],
    [
      'LSTM with peepholes and clipping',
      STEPS,
      (g, x) =>
        g.LSTM(x, g.weights([1, 20, 3]), g.weights([1, 20, 5]), null, null, null, null, g.weights([1, 15]), {
          hidden_size: 5,
          clip: 0.5,
        }),
    ],
    [
      'GRU with other activations',
      STEPS,
      (g, x) =>
        recurrentSequence(g, 'GRU', x, 3, 5, {
          activations: ['HardSigmoid', 'Softsign'],
          activation_alpha: [0.2],
          activation_beta: [0.5],
        }),
    ],
    [
      'GRU after a lookahead',
      SERIES,
      (g, x) =>
        recurrentSequence(g, 'GRU', g.Transpose(conv(g, x, 3, 4, [5], { pads: [2, 2] }), { perm: [2, 0, 1] }), 4, 5),
    ],
    ['Scan', STEPS, scan],
    ['Scan along the last axis', [2, 3, 'T'], (g, x) => scan(g, x, { scan_input_axes: [2], scan_output_axes: [1] })],
    ['CumSum', SERIES, (g, x) => g.CumSum(x, 2n)],
    ['CumSum, exclusive', SERIES, (g, x) => g.CumSum(x, -1n, { exclusive: 1 })],
    ['cumulative normalisation', SERIES, cumulativeNorm],
  ],
  positions: [
    ['a Range of floats', SERIES, (g, x) => g.Mul(x, g.Cos(g.Range(0.5, g.Add(float(g, lengthOf(g, x, 2)), 0.5), 1)))],
    [
      'a Range with a step',
      SERIES,
      (g, x) => g.Div(x, float(g, g.Range(3n, g.Mul(g.Add(lengthOf(g, x, 2), 1n), 3n), 3n))),
    ],
    [
      'a count of ones',
      SERIES,
      (g, x) => g.Div(x, g.CumSum(g.ConstantOfShape(g.Shape(x), { value: tensor([1], 1) }), 2n)),
    ],
    [
      'a sinusoid table',
      [1, 'T', 4],
      (g, x) => g.Add(x, g.Sin(g.Mul(g.Unsqueeze(float(g, positions(g, x, 1)), [1]), g.weights([4])))),
    ],
    [
      'a Gather from a learned table',
      [1, 'T', 4],
      (g, x) => g.Add(x, g.Gather(g.weights([200, 4], 1), positions(g, x, 1))),
    ],
    [
      'a Slice of a learned table',
      [1, 'T', 4],
      (g, x) => g.Add(x, g.Slice(g.weights([1, 200, 4], 1), [0], timeOf(g, x, 1), [1])),
    ],
  ],
};

describe.each(Object.keys(RULES))('%s', (family) => {
  test.each(RULES[family].map(([name, ...rule]) => [name, rule]))('%s', async (_, [dims, build, options = {}]) => {
    const bytes = onnxModel((g) => ({ y: build(g, g.input('x', dims)) }));
    const { multiple, ...contract } = options;
    // Such a model has no result at other lengths.
    const lengths = multiple ? { shortLengths: [0, multiple, 2 * multiple], prompt: false } : {};
    await expectStreams(bytes, { axis: { x: dims.indexOf('T') } }, { prompt: true, ...lengths, ...contract });
  });
});
