import { fromPortable, loadModel, pipeline } from 'pulsify';
import { expectContract, streamThrough } from '../support/contract.js';
import { onnx, onnxModel } from '../support/onnx.js';
import { runReference, stepByHand, withReference } from '../support/reference.js';
import { expectAllClose, expectClose, randomTensor, sliceTensor, stackTensors, tensor } from '../support/tensors.js';
import { readFixture } from '../tensorflow/support.js';
import { failure, row, stageModel } from './support.js';

const masker = onnxModel((g) => {
  const spectrum = g.input('spectrum', [1, 9, 'frames', 2]);
  return { mask: g.Sigmoid(g.Conv(spectrum, g.weights([9, 9, 3, 2]), g.weights([9]), { pads: [2, 0, 0, 0] })) };
});

const cell = onnxModel((g) => {
  const [x, h, gain] = [g.input('x', [1, 4]), g.input('h', ['batch', 4]), g.input('gain', [])];
  const next = g.declare(g.Tanh(g.Add(x, g.MatMul(h, g.weights([4, 4])))), 'float32', ['batch', 4]);
  return { y: g.Mul(next, gain), h_out: next };
});

describe('operators', () => {
  test('make a file that onnxruntime runs alike', async () => {
    const model = await pipeline((p) => {
      const x = p.input('x', { dims: [2, 'T', 6] });
      const [left, right] = p.ops('Split', 2, [x], { axis: -1, num_outputs: 2 });
      const mixed = p.op('MatMul', [p.op('LeakyRelu', [left], { alpha: 2 }), randomTensor([3, 3])]);
      const padded = p.op('Pad', [p.op('Add', [mixed, Float32Array.of(1, 2, 3)]), [1, 0], undefined, [1]], {
        mode: 'edge',
      });
      return {
        y: p.op('Mul', [p.op('Transpose', [padded], { perm: [2, 0, 1] }), 0.5]),
        peak: p.op('ArgMax', [p.op('Gather', [right, 1n])], { axis: -1, keepdims: false }),
      };
    });
    expect(model.outputs).toEqual([
      { name: 'y', type: 'float32', dims: [3, 2, 'y_length'] },
      { name: 'peak', type: 'int64', dims: ['T'] },
    ]);
    const x = randomTensor([2, 5, 6]);
    expectAllClose(model.run({ x }), await runReference(model.toPortable().bytes, { x }));
  });

  test('that do not exist are refused by name', async () => {
    const attempt = pipeline((p) => ({ y: p.op('Reverb', [p.input('x')]) }));
    await expect(attempt).rejects.toEqual(failure('UNSUPPORTED', /Reverb/));
  });
});

describe('an offline model', () => {
  const stft = { nFft: 16, hopLength: 8, window: 'hann' };
  const enhancer = async () => {
    const model = await loadModel(masker);
    return pipeline(
      (p) => {
        const audio = p.input('audio');
        const spectrum = p.stft(audio, stft);
        const { mask } = p.apply(model, { spectrum });
        return { enhanced: p.istft(p.op('Mul', [spectrum, mask]), stft) };
      },
      { sampleRate: 8000 },
    );
  };

  test('is fed by the stages around it, and streams with them', async () => {
    const forward = await stageModel('stft', stft);
    const inverse = await stageModel('istft', stft, [1, 9, 'T', 2]);
    const offline = async ({ audio }) => {
      const spectrum = forward.run({ x: audio }).y;
      const { mask } = await runReference(masker, { spectrum });
      return { enhanced: inverse.run({ x: tensor(spectrum.dims, (i) => spectrum.data[i] * mask.data[i >> 1]) }).y };
    };
    await expectContract((await enhancer()).pulsify(), offline, { length: 150 });
  });

  test('travels with its pipeline, also inside another', async () => {
    const model = await enhancer();
    const copy = fromPortable(structuredClone(model.toPortable()));
    const outer = await pipeline((p) => p.apply(copy, { audio: p.input('audio') }));
    const audio = randomTensor([1, 64]);
    expect((await loadModel(model.toPortable().bytes)).sampleRate).toBe(8000);
    expectAllClose(outer.run({ audio }), model.run({ audio }));
  });

  test('keeps its external data and its cut', async () => {
    const proto = onnx.ModelProto.decode(
      onnxModel((g) => ({ y: g.Mul(g.Relu(g.input('x', [1, 'T']), { name: 'first' }), 3) })),
    );
    const [weight] = proto.graph.initializer;
    const externalData = { 'weights.bin': Uint8Array.from(weight.rawData) };
    delete weight.rawData;
    Object.assign(weight, { dataLocation: 1, externalData: [{ key: 'location', value: 'weights.bin' }] });
    const model = await loadModel(onnx.ModelProto.encode(proto).finish(), { externalData, inputs: ['first_output_0'] });
    const outer = await pipeline((p) => p.apply(model, { first_output_0: p.input('x') }));
    expect([...outer.run({ x: row(2, [-1, 2]) }).y.data]).toEqual([-3, 6]);
  });

  test('may be a TensorFlow graph', async () => {
    const { bytes, inputs, outputs, axis } = readFixture('convolutional_stream');
    const model = await loadModel(bytes);
    const outer = await pipeline((p) => p.apply(model, { x: p.input('x', { dims: inputs.x.dims.with(axis.x, 'T') }) }));
    expectAllClose(outer.run(inputs), outputs);
    expectAllClose(streamThrough(outer.pulsify(), inputs, 3), outputs);
  });

  test('that cannot stream is blamed by its own node', async () => {
    const model = await loadModel(onnxModel((g) => ({ y: g.Softmax(g.input('x', [1, 'T']), { name: 'over_time' }) })));
    const outer = await pipeline((p) => p.apply(model, { x: p.input('x') }));
    expect(() => outer.pulsify()).toThrow(expect.objectContaining({ code: 'NOT_STREAMABLE', node: 'over_time' }));
  });
});

describe('a model of fixed length', () => {
  const classifier = onnxModel((g) => {
    const hidden = g.Tanh(g.Conv(g.input('x', [1, 9, 12]), g.weights([5, 9, 4]), g.weights([5]), { strides: [2] }));
    return { score: g.MatMul(g.Reshape(hidden, [1, 25]), g.weights([25, 3])) };
  });
  const features = (p) => p.magnitude(p.stft(p.input('audio'), { nFft: 16 }));

  test('gives its result for every window once its axis is freed', async () => {
    const model = await loadModel(classifier);
    const front = await pipeline((p) => ({ x: features(p) }));
    const outer = await pipeline((p) => p.apply(model, { x: features(p) }, { axis: { x: -1 } }));
    const onEachWindow = async (inputs) => {
      const { x } = front.run(inputs);
      const scores = [];
      for (let end = 12; end <= x.dims[2]; end += 2) {
        scores.push((await runReference(classifier, { x: sliceTensor(x, 2, end - 12, end) })).score);
      }
      return { score: stackTensors(scores) };
    };
    for (const length of [44, 51, 130]) {
      const audio = randomTensor([1, length]);
      expectAllClose(outer.run({ audio }), await onEachWindow({ audio }));
    }
    await expectContract(outer.pulsify(), onEachWindow, { length: 130 });
    expect(() => outer.run({ audio: row(20) })).toThrow(failure('INVALID_INPUT', /takes 12 frames/));
  });

  test('is otherwise held to that length', async () => {
    const model = await loadModel(classifier);
    const outer = await pipeline((p) => p.apply(model, { x: features(p) }));
    expect(() => outer.pulsify()).toThrow(failure('INVALID_INPUT', /needs \[1, 9, 12\]/));
  });
});

describe('a step model', () => {
  const byHand = (inputs, gain) =>
    withReference(cell, (run) =>
      stepByHand(run, inputs, { h: 'h_out' }, { h: tensor([1, 4], 0), gain: tensor([], gain) }),
    );

  test.each([{ state: { h: 'h_out' }, dims: { h: [1, 4] } }, {}])('hands its state on, given %j', async (options) => {
    const model = await loadModel(cell);
    const outer = await pipeline((p) => {
      const x = p.input('x', { dims: ['T', 1, 4] });
      return { y: p.step(model, { x }, { ...options, constants: { gain: 3 } }).y };
    });
    const x = randomTensor([20, 1, 4]);
    expectClose(outer.run({ x }).y, (await byHand({ x }, 3)).y);
    await expectContract(outer.pulsify(), (inputs) => byHand(inputs, 3), { length: 20 });
  });

  test('takes a control of the pipeline', async () => {
    const model = await loadModel(cell);
    const outer = await pipeline((p) => {
      const [x, gain] = [p.input('x', { dims: ['T', 1, 4] }), p.input('volume', { dims: [] })];
      return { y: p.step(model, { x }, { constants: { gain } }).y };
    });
    const session = outer.pulsify({ controls: { volume: 1 } }).createSession();
    const x = randomTensor([6, 1, 4]);
    session.set({ volume: -2 });
    expectClose(session.push({ x }).y, (await byHand({ x }, -2)).y);
  });
});

describe('a mistake is named', () => {
  let model, stranger;
  beforeAll(async () => {
    model = await loadModel(cell);
    await pipeline((p) => ({ y: (stranger = p.input('x')) }));
  });

  test.each([
    [/return its outputs by name/, (p) => p.input('x')],
    [/return its outputs by name/, () => {}],
    [/'x' names an input/, (p) => ({ x: p.input('x') })],
    [/its own name/, (p) => ({ y: p.op('Add', [p.input('x'), p.input('x')]) })],
    [/Give each a size/, (p) => ({ y: p.input('x', { dims: [1, -1] }) })],
    [/another pipeline/, (p) => ({ y: p.op('Relu', [stranger]) })],
    [/output 'y' is neither/, () => ({ y: undefined })],
    [/give a Float32Array/, (p) => ({ y: p.op('Mul', [p.input('x'), [0.5]]) })],
    [/no input 'z'. It has: x, h, gain/, (p) => p.apply(model, { z: p.input('x') })],
    [/input 'h'.*use step/, (p) => p.apply(model, { x: p.input('x') })],
    [/no output 'next'/, (p) => p.step(model, { x: p.input('x') }, { state: { h: 'next' } })],
    [
      /'gain' is given no value/,
      (p) => p.step(model, { x: p.input('x', { dims: ['T', 1, 4] }) }, { state: { h: 'h_out' } }),
    ],
    [/'x'.*\[1, 4\]/, (p) => p.step(model, { x: p.input('x', { dims: ['T', 1, 5] }) }, { constants: { gain: 1 } })],
  ])('%s', async (message, build) => {
    await expect((async () => (await pipeline(build)).pulsify())()).rejects.toEqual(failure('INVALID_INPUT', message));
  });
});
