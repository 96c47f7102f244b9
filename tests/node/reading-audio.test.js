import { readdirSync, readFileSync } from 'node:fs';
import { encodePcm } from 'pulsify';
import { openAudio, readAudio } from 'pulsify/node';
import { chunked, fixture, largestDifference, noise, useFolder } from './support.js';

const at = useFolder();
const bytesOf = (name) => readFileSync(fixture(name));
const read = (bytes, size = 1 << 16, options) => readAudio(chunked(bytes, size), { name: 'in.wav', ...options });
const invalid = (pattern) =>
  expect.objectContaining({ code: 'INVALID_AUDIO', message: expect.stringMatching(pattern) });

/** What fixtures/make.sh records. */
const tone = (channel, length, rate) =>
  Float32Array.from(
    { length },
    (_, i) => [0.5, 0.25][channel] * Math.sin((2 * Math.PI * [440, 1000][channel] * i) / rate),
  );

function chunk(id, body, size = body.length) {
  const head = Buffer.from(`${id}....`);
  head.writeUInt32LE(size, 4);
  return Buffer.concat([head, Buffer.from(body), Buffer.alloc(body.length % 2)]);
}

function wav({ bytes, bits = 8 * bytes, channels = 1, rate = 8000, tag = 1, extension = [] }, ...chunks) {
  const format = Buffer.from(Uint16Array.of(tag, channels, rate, 0, 0, 0, bytes * channels, bits, ...extension).buffer);
  return chunk('RIFF', Buffer.concat([Buffer.from('WAVE'), chunk('fmt ', format), ...chunks]));
}

describe('what ffmpeg and sox write', () => {
  const wavs = (tolerance, ...names) => names.map((name) => [`${name}.wav`, 16000, 2, 160, tolerance]);
  test.each([
    ...wavs(2 ** -7, 'u8'),
    ...wavs(2 ** -6, 'mulaw', 'alaw'),
    ...wavs(2 ** -15, 's16le', 'rf64', 'tagged', 'rifx-s16', 'ffmpeg-piped', 'ffmpeg-piped-rf64'),
    ...wavs(2 ** -22, 's24le', 's32le', 's64le', 'f32le', 'f64le', 'rifx-s24', 'rifx-f32', 'sox-piped'),
    ['s16.flac', 16000, 2, 8000, 2 ** -15],
    ['piped.flac', 16000, 2, 8000, 2 ** -15],
    ['flac.ogg', 16000, 2, 8000, 2 ** -15],
    ['s24-mono.flac', 16000, 1, 8000, 2 ** -22],
    ['stereo.mp3', 16000, 2, 8000, 0.04],
    ['mono-tagged.mp3', 16000, 1, 8000, 0.04],
    ['vorbis.ogg', 16000, 2, 8000, 0.04],
    ['opus.ogg', 48000, 2, 24000, 0.04],
  ])('%s gives its samples, however its bytes arrive', async (name, sampleRate, channels, length, tolerance) => {
    const audio = await readAudio(fixture(name));
    expect([audio.sampleRate, ...audio.channels.map((channel) => channel.length)]).toEqual([
      sampleRate,
      ...Array(channels).fill(length),
    ]);
    // Lossy codecs ring where a tone starts and stops.
    const inner = (samples) => (tolerance > 0.03 ? samples.subarray(length / 10, -length / 10) : samples);
    audio.channels.forEach((channel, index) => {
      expect(largestDifference(inner(channel), inner(tone(index, length, sampleRate)))).toBeLessThanOrEqual(tolerance);
    });
    expect(await read(bytesOf(name), 7)).toEqual(audio);
  });

  test.each(readdirSync(fixture('')).filter((name) => !['make.sh', 'adpcm.wav'].includes(name)))(
    'each block of %s may be transferred',
    async (name) => {
      const samples = [];
      for await (const block of await openAudio(fixture(name))) {
        block.forEach((channel, index) => (samples[index] ??= []).push(...channel));
        for (const { buffer } of block) buffer.transfer();
      }
      expect(samples).toEqual((await readAudio(fixture(name))).channels.map((channel) => [...channel]));
    },
  );

  test('a FLAC gives exactly the samples of its WAV', async () => {
    const [flac, wave] = await Promise.all(['s16.flac', 's16le.wav'].map((name) => readAudio(fixture(name))));
    expect(largestDifference(flac.channels[0].subarray(0, 160), wave.channels[0])).toBe(0);
  });

  test('tags around a FLAC change nothing', async () => {
    const tagged = Buffer.concat([
      Buffer.from('ID3\x04\0\0\0\0\0\x03abc'),
      bytesOf('s16.flac'),
      Buffer.from('TAG'.padEnd(128)),
    ]);
    expect(await read(tagged)).toEqual(await readAudio(fixture('s16.flac')));
  });

  test('an Opus file of one page has its exact length', async () => {
    expect((await readAudio(fixture('short.opus'))).channels[0]).toHaveLength(480);
  });

  test('chained Ogg streams are joined', async () => {
    const { channels } = await read(Buffer.concat([bytesOf('vorbis.ogg'), bytesOf('vorbis.ogg')]));
    expect(channels[1].subarray(8000)).toEqual(channels[1].subarray(0, 8000));
  });

  test('the bytes tell the format, whatever the name', async () => {
    const audio = await openAudio(at.write('Café concert.WAV', bytesOf('s24-mono.flac')));
    expect(audio).toMatchObject({ sampleRate: 16000, channels: 1, encoding: 's24le', frames: 8000 });
    await audio.close();
  });
});

describe('rarer forms of WAV', () => {
  test.each([
    ['5 bits', { bytes: 1, bits: 5 }, [0x00, 0xc0]],
    ['12 bits', { bytes: 2, bits: 12 }, [0, 0x80, 0, 0x40]],
    ['36 bits', { bytes: 5, bits: 36 }, [0, 0, 0, 0, 0x80, 0, 0, 0, 0, 0x40]],
    ["ALSA's 24 bits at the bottom of 32", { bytes: 4, bits: 24 }, [0, 0, 0x80, 0, 0, 0, 0x40, 0]],
  ])('%s', async (_, format, data) => {
    expect((await read(wav(format, chunk('data', data)))).channels).toEqual([Float32Array.of(-1, 0.5)]);
  });

  test.each([
    ['top', [0, 1, 0, 0x80, 0, 0, 0, 0x40]],
    ['bottom', [1, 0, 0x80, 0, 0, 0, 0x40, 0]],
    ['bottom, with their sign above', [1, 0, 0x80, 0xff, 0, 0, 0x40, 0]],
  ])('an extensible WAV with 24 bits in 32, at the %s', async (_, data) => {
    const file = wav({ bytes: 4, tag: 0xfffe, extension: [22, 24, 0, 0, 1, ...Array(7).fill(0)] }, chunk('data', data));
    expect((await read(file)).channels).toEqual([Float32Array.of(2 ** -23 - 1, 0.5)]);
  });

  test('chunks of odd size before the samples, and chunks after them, are no audio', async () => {
    const file = wav({ bytes: 1 }, chunk('odd ', [1, 2, 3]), chunk('data', [192]), chunk('LIST', [9, 9]));
    expect((await read(file)).channels).toEqual([Float32Array.of(0.5)]);
  });

  test('a header that was written before the samples, and never mended, is read to the end', async () => {
    const file = Buffer.concat([wav({ bytes: 2 }, chunk('data', [])), Buffer.of(0, 0x40)]);
    expect((await read(file)).channels).toEqual([Float32Array.of(0.5)]);
  });
});

describe('raw samples', () => {
  test('are split into channels', async () => {
    const channels = [noise(100, 1), noise(100, 2)];
    const raw = { encoding: 'f32le', sampleRate: 8000, channels: 2 };
    expect(await read(encodePcm(channels, 'f32le'), 5, { raw })).toEqual({ sampleRate: 8000, channels });
  });

  test('must not end inside a sample', async () => {
    await expect(read(Buffer.alloc(5), 9, { raw: { encoding: 's16le', sampleRate: 8000 } })).rejects.toEqual(
      invalid(/cut short/),
    );
  });
});

describe('bad files are refused by name', () => {
  test.each([
    's16le.wav',
    'rf64.wav',
    'rifx-s24.wav',
    's16.flac',
    'piped.flac',
    'stereo.mp3',
    'vorbis.ogg',
    'opus.ogg',
    'flac.ogg',
  ])('%s, wherever it is cut', async (name) => {
    const whole = bytesOf(name);
    const cuts = [1, 5, 30, 45, ...[0.3, 0.6, 0.9].map((share) => Math.floor(share * whole.length)), -1];
    for (const end of cuts) await expect(read(whole.subarray(0, end))).rejects.toEqual(invalid(/^in\.wav /));
  });

  test.each([
    [
      'an Ogg that is cut between pages',
      () => bytesOf('opus.ogg').subarray(0, bytesOf('opus.ogg').lastIndexOf('OggS')),
      /cut short/,
    ],
    ['an MP3 that is cut between frames', () => bytesOf('stereo.mp3').subarray(0, -288), /cut short.* frames/],
    [
      'an MP3 of no declared length that is cut inside a frame',
      () => bytesOf('piped.mp3').subarray(0, -100),
      /cut short/,
    ],
    ['a piped WAV that is cut inside a sample', () => bytesOf('ffmpeg-piped.wav').subarray(0, -1), /cut short/],
    ['an Ogg with a wrong byte', () => bytesOf('opus.ogg').fill(7, 3000, 3001), /fails its checksum/],
    ['a FLAC whose header has a channel too many', () => bytesOf('s16.flac').fill(4, 20, 21), /fewer channels/],
    ['an empty file', () => Buffer.alloc(0), /is empty/],
    ['a WAV with no samples', () => wav({ bytes: 2 }, chunk('data', []), chunk('LIST', [1, 2])), /no samples/],
    ['a WAV with no channels', () => wav({ bytes: 2, channels: 0 }, chunk('data', [1, 2])), /0 channels/],
    ['a WAV with no rate', () => wav({ bytes: 2, rate: 0 }, chunk('data', [1, 2])), /sample rate is 0/],
    ['ADPCM', () => bytesOf('adpcm.wav'), /compressed samples \(format 0x11\)/],
    ['a web page', () => Buffer.from('<!doctype html><h1>Not found</h1>'), /not WAV, FLAC, MP3 or Ogg/],
    [
      'noise',
      () =>
        Buffer.from(
          encodePcm(
            noise(50000, 3).map((value) => 2 * value),
            's16le',
          ),
        ),
      /not WAV, FLAC, MP3 or Ogg/,
    ],
  ])('%s', async (_, make, pattern) => {
    await expect(read(make())).rejects.toEqual(invalid(pattern));
  });

  test('a missing file is an IO error', async () => {
    await expect(readAudio(at('none.wav'))).rejects.toMatchObject({
      code: 'IO',
      message: expect.stringMatching(/none\.wav: no such file/),
    });
  });
});
