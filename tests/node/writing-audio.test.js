import { readFileSync } from 'node:fs';
import { openAudio, readAudio, writeAudio } from 'pulsify/node';
import { wavHeader } from '../../dist/node/audio/wav.js';
import { chunked, fixture, largestDifference, noise, useFolder } from './support.js';

const at = useFolder();

test("a 16-bit WAV is written back as ffmpeg's own bytes", async () => {
  await writeAudio(at('out.wav'), await readAudio(fixture('s16le.wav')));
  expect(readFileSync(at('out.wav'))).toEqual(readFileSync(fixture('s16le.wav')));
});

test.each([
  ['s16le', 2 ** -16],
  ['s24le', 2 ** -24],
  ['f32le', 0],
  ['mulaw', 2 ** -6],
  ['alaw', 2 ** -6],
])('%s keeps each sample to the nearest step', async (encoding, tolerance) => {
  const channels = [1, 2, 3].map((seed) => noise(101, seed));
  await writeAudio(at('deep/out.wav'), { sampleRate: 44100, channels }, { encoding });
  const audio = await readAudio(at('deep/out.wav'));
  expect(audio.sampleRate).toBe(44100);
  channels.forEach((channel, index) =>
    expect(largestDifference(audio.channels[index], channel)).toBeLessThanOrEqual(tolerance),
  );
  const file = readFileSync(at('deep/out.wav'));
  expect(file.readUInt32LE(4)).toBe(file.length - 8);
});

test('a file past 4 GB becomes RF64, in the room that its first header left', async () => {
  const format = { sampleRate: 48000, channels: 2, encoding: 'f32le' };
  const header = wavHeader(format, 2 ** 30);
  expect(header.toString('latin1', 0, 4)).toBe('RF64');
  expect(header).toHaveLength(wavHeader(format, undefined).length);
  expect(await openAudio(chunked(header, 99))).toMatchObject({ ...format, frames: 2 ** 30 });
});

test.each([
  ['channels of two lengths', { sampleRate: 8000, channels: [noise(4), noise(5)] }],
  ['samples in place of channels', { sampleRate: 8000, channels: noise(4) }],
  ['no rate', { channels: [noise(4)] }],
])('%s is refused, and nothing is written', async (_, audio) => {
  await expect(writeAudio(at('out.wav'), audio)).rejects.toMatchObject({ code: 'INVALID_INPUT' });
  expect(at.list()).toEqual([]);
});

test('what is not a regular file is never replaced', async () => {
  await expect(writeAudio(at(), { sampleRate: 8000, channels: [noise(4)] })).rejects.toMatchObject({ code: 'IO' });
});
