import { readFileSync } from 'node:fs';
import { parse } from 'npyjs';
import { loadModel } from 'pulsify';
import { openAudio, processFiles, readAudio, writeAudio } from 'pulsify/node';
import { onnxModel } from '../support/onnx.js';
import { runReference } from '../support/reference.js';
import { tensor } from '../support/tensors.js';
import { featureModel, filterModel, fixture, largestDifference, noise, stepModel, useFolder } from './support.js';

const at = useFolder();
const stereo = [noise(48000, 1), noise(48000, 2)];
const reference = (model, samples) => runReference(model, { x: tensor([1, 1, samples.length], samples) });
const lines = (path) => readFileSync(path, 'utf8').trimEnd().split('\n');

/** Runs a 16 kHz model on a file, or on `channels` saved as one, and returns the output's path. */
async function run(bytes, input, name, { sampleRate = 16000, ...options } = {}) {
  if (Array.isArray(input)) await writeAudio(at('in.wav'), { sampleRate, channels: input }, { encoding: 'f32le' });
  const model = await loadModel(bytes, { sampleRate: 16000 });
  const { failed } = await processFiles(model, Array.isArray(input) ? at('in.wav') : input, {
    output: at(name),
    ...options,
  });
  expect(failed).toEqual([]);
  return at(name);
}

describe('audio', () => {
  test('each channel is the offline result of that channel alone', async () => {
    const { channels } = await readAudio(await run(filterModel, stereo, 'out.wav'));
    for (const [index, samples] of stereo.entries()) {
      expect(largestDifference(channels[index], (await reference(filterModel, samples)).y.data)).toBeLessThan(1e-5);
    }
  });

  test.each([8000, 44100])('at %i Hz it keeps its rate and length, and is not shifted', async (sampleRate) => {
    const halve = onnxModel((g) => ({ y: g.Mul(g.input('x', [1, 'T']), 0.5) }));
    const tone = Float32Array.from({ length: 10007 }, (_, i) => Math.sin((2 * Math.PI * 500 * i) / sampleRate));
    const audio = await readAudio(await run(halve, [tone], 'out.wav', { sampleRate }));
    expect([audio.sampleRate, audio.channels[0].length]).toEqual([sampleRate, 10007]);
    const expected = tone.map((value) => value / 2);
    expect(largestDifference(audio.channels[0].subarray(1000, -1000), expected.subarray(1000, -1000))).toBeLessThan(
      0.005,
    );
  });

  test('a step model keeps a length that is no whole number of steps', async () => {
    const { channels } = await readAudio(await run(stepModel, [noise(1000, 1)], 'out.wav'));
    expect(channels[0]).toHaveLength(1000);
  });

  test.each([
    ['u8.wav', 's16le', 160],
    ['s24le.wav', 's24le', 160],
    ['ffmpeg-piped.wav', 's16le', 160],
    ['stereo.mp3', 's16le', 8000],
  ])('from %s it is %s, with its length in its header', async (name, encoding, frames) => {
    const audio = await openAudio(await run(filterModel, fixture(name), 'out.wav'));
    await audio.close();
    expect(audio).toMatchObject({ encoding, frames, channels: 2 });
  });
});

describe('tables', () => {
  /** [time, channel, ...bands, level] for each frame and channel. */
  async function expectedRows() {
    const results = await Promise.all(stereo.map((samples) => reference(featureModel(), samples)));
    return Array.from({ length: 300 }).flatMap((_, i) =>
      results.map(({ bands, level }, channel) => [
        i / 100,
        channel,
        ...[0, 1, 2].map((band) => bands.data[band * 300 + i]),
        level.data[i],
      ]),
    );
  }

  test.each([
    [
      'csv',
      (path) =>
        lines(path)
          .slice(1)
          .map((line) => line.split(',').map(Number)),
    ],
    [
      'jsonl',
      (path) =>
        lines(path)
          .map(JSON.parse)
          .map(({ time, channel, bands, level }) => [time, channel, ...bands, level]),
    ],
    ['npy', (path) => [...parse(new Uint8Array(readFileSync(path)).buffer).data]],
  ])("%s has each frame's time and values", async (format, read) => {
    const rows = read(await run(featureModel(), stereo, `out.${format}`));
    expect(largestDifference(rows.flat(), (await expectedRows()).flat())).toBeLessThan(1e-5);
  });

  test('a .npy has a row a frame', async () => {
    expect(parse(new Uint8Array(readFileSync(await run(featureModel(), stereo, 'out.npy'))).buffer).shape).toEqual([
      600, 6,
    ]);
  });

  test("times are in the recording's seconds, whatever its rate", async () => {
    const rows = lines(
      await run(featureModel(), [noise(44100, 1)], 'out.csv', { sampleRate: 44100, outputs: ['level'] }),
    );
    expect(rows.map((row) => row.split(',')[0])).toEqual([
      'time',
      ...Array.from({ length: 100 }, (_, i) => String(i / 100)),
    ]);
  });

  test("the model's names stay text in a spreadsheet", async () => {
    const [header] = lines(await run(featureModel(['a,"b"', '=1+1']), [noise(800, 1)], 'out.csv'));
    expect(header).toBe(`time,"a,""b""[0]","a,""b""[1]","a,""b""[2]",'=1+1`);
  });

  test('segments are where the probability is high, up to the end of the file', async () => {
    const loudness = onnxModel((g) => ({
      p: g.MaxPool(g.input('x', [1, 1, 'T']), { kernel_shape: [160], strides: [160] }),
    }));
    const bursts = new Float32Array(64000).fill(0.9, 16000, 32000).fill(0.9, 48000);
    const path = await run(loudness, [bursts], 'out.csv', { segments: { preRoll: 0, postRoll: 0 } });
    expect(lines(path)).toEqual(['start,end', '1,2', '3,4']);
  });
});

test.each([
  ['features as a WAV', featureModel(), 'out.wav', {}, /'bands', 'level', which is not audio/],
  ['segments of a denoiser', filterModel, 'out.csv', { segments: true }, /need one output that is a probability/],
  ['a format that cannot be written', filterModel, 'out.mp3', {}, /picks no format/],
  ['a format that belies the name', filterModel, 'out.wav', { format: 'csv' }, /not a name for/],
])('%s is refused', async (_, model, name, options, message) => {
  await expect(run(model, fixture('s16le.wav'), name, options)).rejects.toThrow(message);
  expect(at.list()).toEqual([]);
});
