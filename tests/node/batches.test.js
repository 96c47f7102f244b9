import { linkSync, readFileSync, symlinkSync } from 'node:fs';
import { loadModel } from 'pulsify';
import { processFiles, readAudio, writeAudio } from 'pulsify/node';
import { filterModel, fixture, noise, useFolder } from './support.js';

const at = useFolder();
const wav = readFileSync(fixture('s16le.wav'));
const flac = readFileSync(fixture('s16.flac'));
const model = await loadModel(filterModel, { sampleRate: 16000 });

const corpus = (...names) => names.map((name) => at.write(`in/${name}`, name.endsWith('flac') ? flac : wav));
const run = (options, inputs = at('in')) => processFiles(model, inputs, { output: at('out'), jobs: 1, ...options });

test('a folder is mirrored, without what is hidden or is no audio', async () => {
  corpus('A.WAV', 'take 1.2/été.flac', '._A.WAV', '.trash/b.wav', 'notes.txt');
  symlinkSync(at('in'), at('in/loop'));
  const progress = [];
  await run({ onProgress: (state) => progress.push(state) });
  expect(at.list('out')).toEqual(['A.wav', 'take 1.2/été.wav']);
  const totalBytes = wav.length + flac.length;
  expect(progress.at(-1)).toEqual({ files: 2, totalFiles: 2, bytes: totalBytes, totalBytes });
});

test('bad files are reported and the rest go on, with the same results from workers', async () => {
  const files = [
    ...corpus('a.wav', 'b.flac'),
    at.write('in/cut.flac', flac.subarray(0, -900)),
    at('in/missing.wav'),
    ...corpus('z.wav'),
  ];
  for (const jobs of [1, 2]) {
    const { written, failed } = await run({ jobs, output: at(`out${jobs}`) }, files);
    expect(written).toHaveLength(3);
    expect(failed.map(({ error }) => `${error.code} ${error.message}`).sort()).toEqual([
      expect.stringMatching(/^INVALID_AUDIO .*cut\.flac is cut short/),
      expect.stringMatching(/^IO .*missing\.wav/),
    ]);
    expect(at.list(`out${jobs}`)).toEqual(['a.wav', 'b.wav', 'z.wav']);
  }
  expect(readFileSync(at('out2/b.wav'))).toEqual(readFileSync(at('out1/b.wav')));
});

test('workers take many files of many rates, and each keeps its own', async () => {
  const rates = Array.from({ length: 40 }, (_, index) => 8000 + 2000 * (index % 10));
  for (const [index, sampleRate] of rates.entries())
    await writeAudio(at(`in/${index}.wav`), { sampleRate, channels: [noise(500 + index)] });
  expect((await run({ jobs: 2 })).failed).toEqual([]);
  for (const [index, rate] of rates.entries()) {
    const { sampleRate, channels } = await readAudio(at(`out/${index}.wav`));
    expect([sampleRate, channels[0].length]).toEqual([rate, 500 + index]);
  }
});

test('an output that exists is refused, skipped or replaced, as asked', async () => {
  corpus('a.wav', 'b.wav');
  const old = at.write('out/b.wav', 'old');
  await expect(run()).rejects.toThrow(/b\.wav exists/);
  expect(at.list('out')).toEqual(['b.wav']);
  expect(await run({ existing: 'skip' })).toMatchObject({
    written: [{ output: at('out/a.wav') }],
    skipped: [{ output: old }],
  });
  expect(readFileSync(old, 'utf8')).toBe('old');
  await run({ existing: 'overwrite' });
  expect(readFileSync(old)).toEqual(readFileSync(at('out/a.wav')));
});

test('a file that fails leaves its old output as it was', async () => {
  at.write('in/a.wav', wav.subarray(0, -8));
  at.write('out/a.wav', 'old');
  expect((await run({ existing: 'overwrite' })).failed).toHaveLength(1);
  expect([at.list('out'), readFileSync(at('out/a.wav'), 'utf8')]).toEqual([['a.wav'], 'old']);
});

test('results inside the input folder are not taken for inputs when a run is resumed', async () => {
  corpus('a.wav');
  await run({ output: at('in/clean') });
  expect(await run({ output: at('in/clean'), existing: 'skip' })).toMatchObject({
    written: [],
    skipped: [{ input: at('in/a.wav') }],
  });
});

test('an input is never overwritten, under any of its names', async () => {
  const [input] = corpus('a.wav');
  symlinkSync(at('in'), at('alias'));
  linkSync(input, at('twin.wav'));
  for (const output of [input, at('in'), at('alias'), at('twin.wav')]) {
    await expect(run({ output, existing: 'overwrite' }, input)).rejects.toThrow(/would overwrite the input/);
  }
  expect(readFileSync(input)).toEqual(wav);
});

test('two inputs that would share an output are refused before any work, even in different shards', async () => {
  corpus('0.wav', 'a.flac', 'a.wav');
  await expect(run({ shard: { index: 1, count: 3 } })).rejects.toThrow(/a\.flac and .*a\.wav would both be written/);
  expect(at.list()).toHaveLength(3);
});

test('shards split the files between them, whatever is done already', async () => {
  corpus('a.wav', 'b.wav', 'c/d.wav', 'e.wav', 'f.wav');
  const counts = [];
  for (const index of [2, 3, 1]) counts.push((await run({ shard: { index, count: 3 } })).written.length);
  expect([counts, at.list('out')]).toEqual([[2, 1, 2], at.list('in')]);
  await expect(run({ shard: { index: 0, count: 3 } })).rejects.toThrow(/count from 1/);
});

test.each([1, 2])('an aborted run of %i jobs leaves only whole files', async (jobs) => {
  corpus(...Array.from({ length: 40 }, (_, index) => `${index}.wav`));
  const controller = new AbortController();
  const onProgress = ({ files }) => files === 3 && controller.abort(new Error('stopped'));
  await expect(run({ jobs, onProgress, signal: controller.signal })).rejects.toThrow('stopped');
  const left = at.list('out');
  expect(left.length).toBeLessThan(40);
  for (const name of left)
    expect([name, readFileSync(at(`out/${name}`)).length]).toEqual([expect.stringMatching(/^\d+\.wav$/), wav.length]);
});

test('a folder with no audio, and a model of unknown rate, are refused', async () => {
  at.write('in/notes.txt', '');
  await expect(run()).rejects.toThrow(/no audio files/);
  await expect(
    processFiles(await loadModel(filterModel), fixture('s16le.wav'), { output: at('o.wav') }),
  ).rejects.toThrow(/--rate/);
});
