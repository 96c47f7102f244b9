// Operators that the importer composes so that they stream, each held to onnxruntime's offline run.
import { loadModel } from 'pulsify';
import { expectStreams, randomInputs, streamThrough } from '../support/contract.js';
import { conv } from '../support/layers.js';
import { dataType, onnxModel } from '../support/onnx.js';
import { runReference } from '../support/reference.js';
import { expectAllClose, tensor } from '../support/tensors.js';

const options = { axis: { x: 2 } };
const modelOf = (build, opset) => onnxModel((g) => ({ y: build(g, g.input('x', [1, 4, 'T'])) }), { opset });
const scales = (scale) => tensor([3], [1, 1, scale]);
const lengthOf = (g, x) => g.Gather(g.Shape(x), 2n);
const frames = (g, x) => g.Transpose(x, { perm: [2, 0, 1] });

describe('Resize along time', () => {
  const kinds = [
    ...['floor', 'ceil', 'round_prefer_floor', 'round_prefer_ceil'].map((nearest_mode) => ({ nearest_mode })),
    { mode: 'linear' },
  ];
  const cases = ['half_pixel', 'asymmetric'].flatMap((coordinate_transformation_mode) =>
    kinds.map((kind) => ({ ...kind, coordinate_transformation_mode })),
  );
  test.each(cases)('%j', async (attributes) => {
    for (const scale of [2, 4, 0.5, 0.25, 1.5, 0.75]) {
      await expectStreams(
        modelOf((g, x) => g.Resize(x, null, scales(scale), attributes)),
        options,
        { length: 40 },
      );
    }
  });

  test('repeating frames adds no latency', async () => {
    const attributes = { coordinate_transformation_mode: 'asymmetric', nearest_mode: 'floor' };
    const [output] = await expectStreams(
      modelOf((g, x) => g.Resize(x, null, scales(3), attributes)),
      options,
    );
    expect(output).toMatchObject({ rate: { in: 1, out: 3 }, latency: 0 });
  });

  test('to a size that is a multiple of the length', () =>
    expectStreams(
      modelOf((g, x) => g.Resize(x, null, null, g.Mul(g.Shape(x), [1, 2, 3]), { mode: 'linear' })),
      options,
    ));

  test.each([
    [{ mode: 'linear', coordinate_transformation_mode: 'align_corners' }, /align_corners=False/],
    [{ mode: 'cubic' }, /nearest and linear/],
  ])('%j is refused with advice', async (attributes, advice) => {
    const model = await loadModel(modelOf((g, x) => g.Resize(x, null, scales(2), attributes)));
    const refusal = { code: 'NOT_STREAMABLE', op: 'Resize', message: expect.stringMatching(advice) };
    expect(() => model.pulsify(options)).toThrow(expect.objectContaining(refusal));
  });
});

/** `x[start:end:step] = sin(x[start:end:step])` on one axis, as PyTorch exports it. */
function assigned(g, x, axis, start, end, step) {
  const part = g.Slice(x, [start], [end], [axis], [step]);
  const coordinates = [0, 1, 2].map((along) => {
    const all = g.Range(0n, g.Gather(g.Shape(x), BigInt(along)), 1n);
    const some = along === axis ? g.Slice(all, [start], [end], [0], [step]) : all;
    return g.Unsqueeze(g.Expand(g.Reshape(some, [-1, 1, 1].slice(0, 3 - along)), g.Shape(part)), [-1]);
  });
  return g.ScatterND(x, g.Concat(...coordinates, { axis: -1 }), g.Sin(part));
}

/** `x[:, 2] = sin(x[:, 0])`, as PyTorch's dynamo exporter writes it. */
function assignedByElements(g, x) {
  const channel = g.Sin(g.Slice(x, [0], [1], [1]));
  return g.ScatterElements(x, g.Expand([2], g.Shape(channel)), channel, { axis: 1 });
}

test('an assignment by ScatterElements only copies', async () => {
  const pulsed = (await loadModel(modelOf(assignedByElements))).pulsify(options);
  const steps = pulsed.profile(1, 1).filter(({ op }) => op === 'ScatterElements');
  expect(new Set(steps.map(({ kernel }) => kernel))).toEqual(new Set(['copy']));
});

const STREAMS = {
  'an exclusive CumSum': (g, x) => g.CumSum(x, 2n, { exclusive: 1 }),
  'a table of positions': (g, x) =>
    g.Add(x, g.Sin(g.Range(0.5, g.Cast(lengthOf(g, x), { to: dataType('float32') }), 1))),
  'an RNN': (g, x) => g.RNN(frames(g, x), g.weights([1, 3, 4]), g.weights([1, 3, 3]), { hidden_size: 3 }),
  'a GRU that resets first': (g, x) =>
    g.GRU(frames(g, x), g.weights([1, 9, 4]), g.weights([1, 9, 3]), { hidden_size: 3 }),
  'an LSTM that is told its length': (g, x) => {
    const lengths = g.Cast(g.Unsqueeze(lengthOf(g, x), [0]), { to: dataType('int32') });
    return g.LSTM(frames(g, x), g.weights([1, 12, 4]), g.weights([1, 12, 3]), null, lengths, { hidden_size: 3 });
  },
  'a Scan': (g, x) => {
    const body = g.subgraph((b) => {
      const next = b.Tanh(b.Add(b.input('state', [1, 4]), b.input('frame', [1, 4])));
      return { next, each: b.Neg(next) };
    });
    const axes = { num_scan_inputs: 1, scan_input_axes: [2], scan_output_axes: [2] };
    return g.Scan(g.weights([1, 4]), x, { body, ...axes, outputs: 2 })[1];
  },
  'an If on each frame': (g, x) => {
    const body = g.subgraph((b) => {
      const frame = b.input('frame', [1, 4]);
      const [then_branch, else_branch] = ['Sin', 'Cos'].map((op) => b.subgraph((c) => ({ [op]: c[op](frame) })));
      return { each: b.If(b.Less(b.ReduceSum(frame, { keepdims: 0 }), 0), { then_branch, else_branch }) };
    });
    return g.Scan(x, { body, num_scan_inputs: 1, scan_input_axes: [2] });
  },
  'a Loop around a convolution': (g, x) => {
    const body = g.subgraph((b) => {
      b.input('turn', [], 'int64');
      const goes = b.declare(b.Identity(b.input('going', [], 'bool')), 'bool');
      return { goes, next: b.Conv(b.input('state'), g.weights([4, 4, 2]), { pads: [1, 0] }) };
    });
    return g.Loop(3n, tensor([], 1, 'bool'), x, { body });
  },
  'a fold of frames': (g, x) =>
    g.Col2Im(x, g.Unsqueeze(g.Add(g.Mul(lengthOf(g, x), 2n), 2n), [0]), [4], { strides: [2] }),
  'a shuffle of channels into time': (g, x) => g.DepthToSpace(g.Unsqueeze(x, [3]), { blocksize: 2 }),
  'an assignment to some channels': (g, x) => assigned(g, x, 1, 1, 4, 2),
  'an assignment to every frame but the first': (g, x) => assigned(g, x, 2, 1, 1e9, 1),
  'an assignment to one channel': assignedByElements,
  'a roll of channels, whose slice ends at the size of the tensor': (g, x) =>
    g.Concat(g.Slice(x, [3], g.Unsqueeze(g.Size(x), [0]), [1]), g.Slice(x, [0], [3], [1]), { axis: 1 }),
  'two linear layers that merge': (g, x) => conv(g, conv(g, x, 4, 30, [3], { group: 2, pads: [2, 0] }), 30, 21, [1]),
  'a wide layer after a ReLU': (g, x) => conv(g, g.Relu(conv(g, x, 4, 133, [1])), 133, 129, [1]),
  'short kernels over three, two and one channel': (g, x) =>
    [4, 3, 3, 2, 2, 1, 2].reduce(
      ([y, inputs], outputs) => [
        g.Tanh(conv(g, y, inputs, outputs, [inputs > 1 ? 3 : 1], { dilations: [2] })),
        outputs,
      ],
      [x, 4],
    )[0],
  'long kernels into two, three and four channels': (g, x) =>
    [3, 3, 2, 4, 4, 2].reduce(
      ([y, inputs], outputs, i) => [
        g.LeakyRelu(conv(g, y, inputs, outputs, [9], { dilations: [1 + (i % 2)], pads: [8 + 8 * (i % 2), 0] })),
        outputs,
      ],
      [x, 4],
    )[0],
  'three filters for each of many channels': (g, x) =>
    conv(g, g.Relu(conv(g, g.Tanh(conv(g, x, 4, 9, [1])), 9, 27, [5], { group: 9 })), 27, 9, [2], { group: 9 }),
  'a filter for each of two channels': (g, x) => conv(g, g.Tanh(conv(g, x, 4, 2, [1])), 2, 2, [11], { group: 2 }),
  'an LpPool': (g, x) => g.LpPool(x, { kernel_shape: [3], strides: [2], pads: [2, 0] }),
  'the best channels': (g, x) => g.TopK(x, [2], { axis: 1, outputs: 2 })[0],
  'an Einsum over channels': (g, x) => g.Einsum(x, g.weights([3, 4]), { equation: 'bct,dc->btd' }),
  'a sequence of channels': (g, x) =>
    g.ConcatFromSequence(g.SequenceErase(g.SplitToSequence(x, { axis: 1 }), 1n), { axis: 1 }),
  'bytes and back': (g, x) =>
    g.DequantizeLinear(g.QuantizeLinear(x, 1 / 64, tensor([], 3, 'int8')), 1 / 64, tensor([], 3, 'int8')),
};

test.each(Object.keys(STREAMS))('%s streams', (name) => expectStreams(modelOf(STREAMS[name]), options));

test('a CausalConvWithState streams, and gives what a padded Conv does', async () => {
  const layer = (g) => [g.weights([4, 1, 3]), g.weights([4])];
  const causal = modelOf((g, x) => g.CausalConvWithState(x, ...layer(g), { dilation: 2, activation: 'silu' }), 29);
  const plain = modelOf((g, x) => {
    const y = g.Conv(x, ...layer(g), { group: 4, dilations: [2], pads: [4, 0] });
    return g.Mul(y, g.Sigmoid(y));
  });
  const pulsed = (await loadModel(causal)).pulsify(options);
  const inputs = randomInputs(pulsed, 23);
  expect(pulsed.outputs[0].latency).toBe(0);
  expectAllClose(streamThrough(pulsed, inputs, 2), await runReference(plain, inputs));
});
