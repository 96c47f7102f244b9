import { loadModel } from 'pulsify';
import { expectStreams } from '../support/contract.js';
import { conv, lengthOf, recurrent } from '../support/layers.js';
import { dataType, onnxModel } from '../support/onnx.js';
import { runReference } from '../support/reference.js';
import { expectAllClose, randomTensor, tensor } from '../support/tensors.js';

const END = 2 ** 31;
const culprit = { name: '/encoder/culprit' };
const steps = (g, x) => g.Transpose(x, { perm: [2, 0, 1] });

/** The node under test stands between two that stream, neither of which may be blamed. */
const between = (build) =>
  onnxModel((g) => ({ y: g.Tanh(build(g, conv(g, g.input('x', [1, 4, 'T']), 4, 4, [3], { pads: [2, 0] }))) }));

function refusalOf(model, options = { axis: { x: 2 } }) {
  try {
    model.pulsify(options);
  } catch (error) {
    return error;
  }
  throw new Error('the model was accepted');
}

// A case is [operator, what it does, the advice expected, graph].
const REFUSALS = [
  ['ReduceMean', 'over time', /running mean/i, (g, x) => g.Sub(x, g.ReduceMean(x, [2], culprit))],
  ['ReduceMax', 'over everything', /running|window/i, (g, x) => g.Sub(x, g.ReduceMax(x, culprit))],
  [
    'GlobalAveragePool',
    'for squeeze and excitation',
    /running mean/i,
    (g, x) => g.Mul(x, g.GlobalAveragePool(x, culprit)),
  ],
  [
    'InstanceNormalization',
    'over time',
    /running mean/i,
    (g, x) => g.InstanceNormalization(x, g.weights([4]), g.weights([4]), culprit),
  ],
  [
    'LayerNormalization',
    'over channels and time',
    /running mean/i,
    (g, x) => g.LayerNormalization(x, g.Expand(2, g.Shape(x)), { axis: 0, ...culprit }),
  ],
  ['Softmax', 'over time', /window|band/i, (g, x) => g.Softmax(x, culprit)],
  [
    'LSTM',
    'in both directions',
    /one direction/i,
    (g, x) => recurrent(g, 'LSTM', steps(g, x), 4, 3, { direction: 'bidirectional', ...culprit })[0],
  ],
  [
    'GRU',
    'backwards',
    /one direction|forward/i,
    (g, x) => recurrent(g, 'GRU', steps(g, x), 4, 3, { direction: 'reverse', ...culprit })[0],
  ],
  [
    'GRU',
    'whose last state is used',
    /every|each|sequence/i,
    (g, x) => recurrent(g, 'GRU', steps(g, x), 4, 3, culprit)[1],
  ],
  ['CumSum', 'backwards', /one direction|forward/i, (g, x) => g.CumSum(x, 2n, { reverse: 1, ...culprit })],
  ['Slice', 'that reverses time', /one direction|forward/i, (g, x) => g.Slice(x, [-1], [-END], [2], [-1], culprit)],
  ['Slice', 'of the last frames', /every frame|fixed|start/i, (g, x) => g.Slice(x, [-3], [END], [2], culprit)],
  ['Gather', 'of the last frame', /every frame|fixed|start/i, (g, x) => g.Gather(x, -1n, { axis: 2, ...culprit })],
  [
    'MatMul',
    'of every frame with every other',
    /window|band/i,
    (g, x) => g.MatMul(g.Transpose(x, { perm: [0, 2, 1] }), x, culprit),
  ],
  [
    'MatMul',
    'that sums over time',
    /running|window/i,
    (g, x) => g.MatMul(x, g.Transpose(x, { perm: [0, 2, 1] }), culprit),
  ],
  [
    'Conv',
    'with strided SAME padding',
    /fixed|explicit/i,
    (g, x) => conv(g, x, 4, 4, [5], { strides: [2], auto_pad: 'SAME_UPPER', ...culprit }),
  ],
  [
    'Pad',
    'that wraps',
    /constant|reflect|fixed/i,
    (g, x) => g.Pad(x, [0, 0, 2, 0, 0, 0], { mode: 'wrap', ...culprit }),
  ],
  [
    'Concat',
    'of two streams in time',
    /only constants may follow/i,
    (g, x) => g.Concat(x, g.Neg(x), { axis: 2, ...culprit }),
  ],
  ['Reshape', 'that puts time inside another axis', /transpose/i, (g, x) => g.Reshape(x, [1, -1, 4], culprit)],
  [
    'Resize',
    'with aligned corners',
    /align_corners|half_pixel|asymmetric/i,
    (g, x) =>
      g.Resize(x, null, tensor([3], [1, 1, 2]), {
        mode: 'linear',
        coordinate_transformation_mode: 'align_corners',
        ...culprit,
      }),
  ],
  ['DFT', 'over time', /window|STFT/i, (g, x) => g.DFT(g.Unsqueeze(x, [3]), { axis: 2, ...culprit })],
  [
    'Div',
    'by the length',
    /running|position|constant/i,
    (g, x) => g.Div(x, g.Cast(lengthOf(g, x, 2), { to: dataType('float32') }), culprit),
  ],
  [
    'If',
    'on the length',
    /running count/i,
    (g, x) => {
      const [then_branch, else_branch] = ['Neg', 'Abs'].map((op) => g.subgraph((branch) => ({ [op]: branch[op](x) })));
      return g.If(g.Equal(g.Mod(lengthOf(g, x, 2), 2n), 0n), { then_branch, else_branch, ...culprit });
    },
  ],
];

test.each(REFUSALS)('%s %s is refused by name, with advice, and still runs whole', async (op, _, advice, build) => {
  const bytes = between(build);
  const model = await loadModel(bytes);
  const error = refusalOf(model);
  expect(error).toMatchObject({ name: 'PulsifyError', code: 'NOT_STREAMABLE', op, node: culprit.name });
  expect(error.blame).toEqual([{ op, node: culprit.name, reason: expect.any(String) }]);
  for (const part of [op, culprit.name, advice]) expect(error.message).toMatch(part);

  const inputs = { x: randomTensor([1, 4, 20]) };
  expectAllClose(model.run(inputs), await runReference(bytes, inputs));
});

test('a refusal blames every node that needs the whole input', async () => {
  const bytes = between((g, x) => {
    const centred = g.Sub(x, g.ReduceMean(x, [2], { name: 'mean' }));
    const [states] = recurrent(g, 'GRU', steps(g, centred), 4, 3, { direction: 'bidirectional', name: 'gru' });
    return g.Softmax(states, { axis: 0, name: 'softmax' });
  });
  const { blame } = refusalOf(await loadModel(bytes));
  expect(blame.map(({ node }) => node)).toEqual(['mean', 'gru', 'softmax']);
});

test('a node that only an unwanted output needs is no obstacle', async () => {
  const bytes = onnxModel((g) => {
    const frames = conv(g, g.input('x', [1, 4, 'T']), 4, 3, [3]);
    return { frames, summary: g.ReduceMean(frames, [2], culprit) };
  });
  expect(refusalOf(await loadModel(bytes)).node).toBe(culprit.name);
  await expectStreams(bytes, { axis: { x: 2 }, outputs: ['frames'] });
});

test('a join of streams at different rates is refused', async () => {
  const bytes = between((g, x) => g.Add(x, conv(g, x, 4, 4, [2], { strides: [2] }), culprit));
  expect(refusalOf(await loadModel(bytes))).toMatchObject({ name: 'PulsifyError', node: culprit.name, op: 'Add' });
});
