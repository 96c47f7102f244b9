import { adaptAudio, loadModel } from 'pulsify';
import { streamThrough } from '../support/contract.js';
import { onnxModel } from '../support/onnx.js';
import { expectClose } from '../support/tensors.js';
import { failure, row } from './support.js';

/** A tone of 500 Hz that fades in and out, which resampling leaves as it is. */
const burst = (rate, gain = 1) => {
  const length = Math.round(rate / 10) + 3;
  return row(length, (i) => gain * Math.sin((1000 * Math.PI * i) / rate) * Math.sin((Math.PI * i) / length) ** 4);
};

const amplifier = onnxModel((g) => {
  const scaled = g.Mul(g.input('wave', ['T', 1, 1]), g.input('gain', []));
  const level = g.MaxPool(g.Transpose(scaled, { perm: [1, 2, 0] }), { kernel_shape: [160], strides: [160] });
  return { audio: scaled, level };
});

const stepper = onnxModel((g) => {
  const [block, count] = [g.input('block', [1, 64]), g.input('count', [1])];
  return { louder: g.Mul(block, 2), count_out: g.declare(g.Add(count, 1), 'float32', [1]) };
});

async function stream(bytes, options) {
  const { model, options: streamOptions, audioOutputs } = await adaptAudio(await loadModel(bytes), options);
  expect(model.sampleRate).toBe(options.sampleRate);
  return { audioOutputs, ...streamThrough(model.pulsify(streamOptions), { audio: burst(options.sampleRate) }, 128) };
}

describe.each([8000, 16000, 44100, 48000])('at %i Hz', (sampleRate) => {
  test("an offline model's audio is aligned and as long, and its features keep their layout", async () => {
    const result = await stream(amplifier, { sampleRate, modelRate: 16000, controls: { gain: 3 } });
    expect(result.audioOutputs).toEqual(['audio_out']);
    expectClose(result.audio_out, burst(sampleRate, 3));
    expect(result.level.dims).toEqual([1, 1, 10]);
  });

  test('a step model gets whole blocks', async () => {
    const result = await stream(stepper, { sampleRate, modelRate: 16000 });
    expect(result.audioOutputs).toEqual(['louder']);
    expectClose(result.louder, burst(sampleRate, 2));
  });
});

test('audio that a model gives at another rate comes back at the rate of the input', async () => {
  const decimator = onnxModel((g) => ({ half: g.Slice(g.input('x', [1, 'T']), [0], [2 ** 40], [1], [2]) }));
  expectClose((await stream(decimator, { sampleRate: 48000, modelRate: 16000 })).half, burst(48000));
});

test('an unknown rate is never guessed', async () => {
  await expect(stream(stepper, { sampleRate: 8000 })).rejects.toEqual(failure('INVALID_INPUT', /sample rate/));
});

test('a model that takes features is refused', async () => {
  const bytes = onnxModel((g) => ({ y: g.Relu(g.input('mel', [1, 80, 'T'])) }));
  const attempt = stream(bytes, { sampleRate: 8000, modelRate: 8000 });
  await expect(attempt).rejects.toEqual(failure('INVALID_INPUT', /'mel'.*not mono audio/));
});

test('a model of fixed length is freed of it', async () => {
  const bytes = onnxModel((g) => {
    const peaks = g.MaxPool(g.input('x', [1, 1, 800]), { kernel_shape: [160], strides: [160] });
    return { level: g.ReduceSum(peaks, [1, 2], { keepdims: 0 }) };
  });
  const expected = streamThrough((await loadModel(bytes)).pulsify({ axis: { x: 2 } }), {
    x: { ...burst(16000), dims: [1, 1, 1603] },
  });
  expectClose((await stream(bytes, { sampleRate: 16000, modelRate: 16000, axis: { x: 2 } })).level, expected.level);
});
