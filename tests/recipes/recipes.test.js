import { existsSync } from 'node:fs';
import { loadRecipe, recipes } from 'pulsify/recipes';
import { failure, row, stageModel } from '../pipeline/support.js';
import { streamThrough } from '../support/contract.js';
import { expectAllClose, mapValues } from '../support/tensors.js';
import { references } from './references.js';
import { addNoise, readMono, recording, siSdr, SYNTHETIC } from './quality.js';
import { describeWithWeights, models } from './support.js';

const toRow = (samples) => row(samples.length, samples);

async function resampled(samples, to) {
  return (await stageModel('resample', { from: 16000, to })).run({ x: toRow(samples) }).y.data;
}

/** A function that streams samples through a recipe, and checks that as many come out. */
async function enhancer(name, sampleRate = 16000) {
  const pulsed = (await loadRecipe(name, { models, sampleRate })).pulsify();
  return (samples) => {
    const { enhanced } = streamThrough(pulsed, { audio: toRow(samples) }, 4096);
    expect(enhanced.dims).toEqual([1, samples.length]);
    return enhanced.data;
  };
}

/** Silence, then the first words, ending between two hops. */
async function expectReference(name, sampleRate) {
  const samples = await resampled(addNoise(await readMono(SYNTHETIC), 'pink', 10).slice(8000, 22001), sampleRate);
  const expected = mapValues(await references[name](samples, sampleRate), toRow);
  const model = await loadRecipe(name, { models, sampleRate });
  const audio = toRow(samples);
  expect(model.inputs).toEqual([{ name: 'audio', type: 'float32', dims: [1, 'T'] }]);
  expectAllClose(model.run({ audio }), expected);
  expectAllClose(streamThrough(model.pulsify(), { audio }, 333), expected);
  model.dispose();
}

async function expectAligned(name, sampleRate) {
  const clean = (await readMono(SYNTHETIC)).slice(0, 40001);
  const noisy = await resampled(addNoise(clean, 'pink', 10), sampleRate);
  const enhance = await enhancer(name, sampleRate);
  // A shift of one sample at 16 kHz would leave less than this.
  expect(siSdr(enhance(noisy), await resampled(clean, sampleRate))).toBeGreaterThan(12);
  for (const length of [0, 1, 100, 257]) expect(enhance(noisy.slice(0, length)).every(Number.isFinite)).toBe(true);
}

async function expectDenoises(clean) {
  const enhance = await enhancer('denoise');
  for (const colour of ['white', 'pink']) {
    const noisy = addNoise(clean, colour, 5);
    expect(siSdr(enhance(noisy), clean) - siSdr(noisy, clean)).toBeGreaterThan(4);
  }
  expect(siSdr(enhance(clean), clean)).toBeGreaterThan(15);
}

describe('the built-in denoiser', () => {
  test('equals onnxruntime', () => expectReference('denoise', 16000));
  test.each([8000, 44100])('is aligned and as long as its input at %i Hz', (rate) => expectAligned('denoise', rate));
  test('gains 4 dB, and spares clean speech', async () => expectDenoises(await readMono(SYNTHETIC)));
});

test('the built-in denoiser finds noise that starts after digital silence', async () => {
  const clean = await readMono(SYNTHETIC);
  const noisy = addNoise(clean, 'white', 5);
  const enhance = await enhancer('denoise');
  const enhanced = enhance(Float32Array.from([...new Float32Array(32000), ...noisy])).slice(-clean.length);
  expect(siSdr(enhanced, clean) - siSdr(noisy, clean)).toBeGreaterThan(4);
});

test('an unknown name is answered with the names that there are', async () => {
  await expect(loadRecipe('toString')).rejects.toEqual(failure('INVALID_INPUT', /'toString'.*silero-vad/));
});

describeWithWeights('with real weights', () => {
  test.each([
    ['silero-vad', 16000],
    ['silero-vad', 8000],
    ['gtcrn', 16000],
    ['dtln', 16000],
    ['deepfilternet3', 48000],
    ['swift-f0', 16000],
  ])('%s at %i Hz equals a plain loop around onnxruntime', expectReference);

  test.each(['gtcrn', 'dtln', 'deepfilternet3'])('%s is aligned and as long as its input at 44.1 kHz', (name) =>
    expectAligned(name, 44100),
  );

  test('a recipe knows the rate that it was made for', async () => {
    expect((await loadRecipe('swift-f0', { models })).sampleRate).toBe(recipes['swift-f0'].sampleRate);
  });
});

(existsSync(recording(models, 1)) ? describe : describe.skip)('on recorded speech', () => {
  test.each([1, 2])('denoise gains 4 dB on clip %i', async (number) =>
    expectDenoises(await readMono(recording(models, number))),
  );

  test.each([
    ['gtcrn', 6.8],
    ['dtln', 8.3],
    ['deepfilternet3', 8.4],
  ])('%s comes within 0.5 dB of an SI-SDR of %d dB under pink noise at 0 dB', async (name, target) => {
    const clean = (await readMono(recording(models, 1))).slice(0, 96000);
    const enhance = await enhancer(name);
    expect(siSdr(enhance(addNoise(clean, 'pink', 0)), clean)).toBeGreaterThan(target - 0.5);
  });
});
