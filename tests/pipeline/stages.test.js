import { readFileSync } from 'node:fs';
import { pipeline } from 'pulsify';
import { expectContract, streamThrough } from '../support/contract.js';
import { expectClose, randomTensor, tensor, volume } from '../support/tensors.js';
import { failure, row, stageModel } from './support.js';

const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url));
const values = new Float32Array(Uint8Array.from(fixture('values.f32')).buffer);
const load = ({ offset, dims }) => tensor(dims, values.subarray(offset, offset + volume(dims)));
const cases = String(fixture('cases.jsonl'))
  .trim()
  .split('\n')
  .map((line) =>
    JSON.parse(line, (key, value) => (Array.isArray(value) && key !== 'dims' ? Float32Array.from(value) : value)),
  )
  .map((item) => [item.stage, JSON.stringify(item.options).slice(0, 90), item.reference, item]);

test.each(cases)('%s %s equals %s, whole and streamed', async (stage, _, __, { options, input, output }) => {
  const axis = stage === 'istft' ? 2 : 1;
  const model = await stageModel(stage, options, input.dims.with(axis, 'T'));
  const x = load(input);
  expectClose(model.run({ x }).y, load(output));
  await expectContract(model.pulsify(), (inputs) => model.run(inputs), { inputs: { x } });
});

test.each([100, 256, 333])('a spectrum and its inverse give the signal back, in pushes of %i', async (size) => {
  const stft = { nFft: 512, hopLength: 128, window: 'hann' };
  const model = await pipeline((p) => {
    const x = p.input('x');
    return { y: p.istft(p.stft(x, stft), { ...stft, length: x }) };
  });
  const x = randomTensor([1, 4001]);
  expectClose(streamThrough(model.pulsify(), { x }, size).y, x, { tolerance: 1e-5 });
});

test.each([
  ['cuts', [1, 2, 3, 4, 0]],
  ['fills', [1, 2, 0, 0, 0]],
])('matchLength %s a signal', async (how, expected) => {
  const model = await pipeline((p) => {
    const x = p.input('x');
    const uneven = p.op('Pad', [
      p.op('Slice', [x, [0], [how === 'cuts' ? -1 : -3], [1]]),
      [0, 0, 0, how === 'cuts' ? 7 : 0],
    ]);
    return { y: p.matchLength(uneven, x) };
  });
  expect([...model.run({ x: row(5, [1, 2, 3, 4, 5]) }).y.data]).toEqual(expected);
  await expectContract(model.pulsify(), (inputs) => model.run(inputs));
});

test.each([
  ['stft', { n_fft: 512 }, 'INVALID_INPUT', /no option 'n_fft'.*nFft/],
  ['stft', { nFft: 0 }, 'INVALID_INPUT', /nFft must be from 1/],
  ['stft', { nFft: 51.2 }, 'INVALID_INPUT', /'nFft' of Stft takes whole numbers/],
  ['stft', { nFft: 16, winLength: 20 }, 'INVALID_INPUT', /window has 20 values/],
  ['stft', { nFft: 16, window: 'hanning' }, 'INVALID_MODEL', /hanning/],
  ['stft', {}, 'INVALID_MODEL', /nFft/],
  ['resample', { from: 16000, to: 16 }, 'LIMIT', /rates must be from 1000/],
  ['melSpectrogram', { sampleRate: 8000, nFft: 16, fMax: 8000 }, 'INVALID_INPUT', /half the sample rate/],
  ['melSpectrogram', { sampleRate: 8000, like: 'kaldi' }, 'INVALID_INPUT', /librosa, torchaudio/],
  ['mel', { sampleRate: 8000, nFft: 16 }, 'INVALID_INPUT', /9 bins/],
  ['magnitude', {}, 'INVALID_INPUT', /real and imaginary/],
  ['runningAverage', { decay: 1.5 }, 'INVALID_INPUT', /decay must be from 0 to 1/],
])('%s refuses %j', async (stage, options, code, message) => {
  const attempt = async () => (await stageModel(stage, options)).run({ x: row(64) });
  await expect(attempt()).rejects.toEqual(failure(code, message));
});

test('istft refuses windows that leave gaps', async () => {
  const attempt = async () =>
    (await stageModel('istft', { nFft: 16, hopLength: 16, window: 'hann' }, [1, 9, 'T', 2])).pulsify();
  await expect(attempt()).rejects.toEqual(failure('INVALID_INPUT', /leave gaps/));
});
