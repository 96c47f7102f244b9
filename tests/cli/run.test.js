import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { decodePcm, encodePcm } from 'pulsify';
import { readAudio } from 'pulsify/node';
import {
  chunked,
  COMMAND,
  featureModel,
  filterModel,
  fixture,
  inProject,
  largestDifference,
  models,
  noise,
  pulsify,
  startNode,
  testWithWeights,
  useFolder,
} from '../node/support.js';
import { runReference } from '../support/reference.js';
import { tensor } from '../support/tensors.js';

const at = useFolder();
const run = (model, args, options) =>
  pulsify(['run', at.write('model.onnx', model), '--rate', '16000', ...args], options);
const filtered = async (samples) =>
  (await runReference(filterModel, { x: tensor([1, 1, samples.length], samples) })).y.data;

test('a WAV becomes a WAV of the offline result, in silence', async () => {
  expect(await run(filterModel, [fixture('f32le.wav'), '-o', at('out.wav')])).toMatchObject({
    status: 0,
    stdout: '',
    stderr: '',
  });
  const [input, output] = await Promise.all([readAudio(fixture('f32le.wav')), readAudio(at('out.wav'))]);
  expect(largestDifference(output.channels[1], await filtered(input.channels[1]))).toBeLessThan(1e-5);
});

test('raw samples go from standard input to standard output', async () => {
  const input = encodePcm(noise(50000, 1), 's16le');
  const { bytes } = await run(filterModel, ['-', '--raw', 's16le', '--encoding', 'f32le', '-o', '-'], { input });
  expect(largestDifference(decodePcm(bytes, 'f32le'), await filtered(decodePcm(input, 's16le')))).toBeLessThan(1e-5);
});

test('a WAV of no declared length goes through a pipe, as audio or as a table', async () => {
  const input = readFileSync(fixture('sox-piped.wav'));
  const { bytes } = await run(filterModel, ['-', '-o', '-'], { input });
  expect((await readAudio(chunked(bytes, 99))).channels.map(({ length }) => length)).toEqual([160, 160]);
  const { stdout } = await run(featureModel(), ['-', '-o', '-', '--outputs', 'level'], { input });
  expect(stdout).toMatch(/^time,channel,level\n0,0,[\d.]+\n0,1,[\d.]+\n$/);
});

test('a bad file is named, the rest go on, and the status is a failure', async () => {
  const files = [fixture('s16le.wav'), at.write('notes.wav', 'no audio'), fixture('stereo.mp3')];
  const { status, stderr } = await run(featureModel(), [...files, '-o', at('out'), '--format', 'jsonl']);
  expect(stderr).toMatch(/^pulsify: INVALID_AUDIO: .*notes\.wav is not WAV.*\n2 files written, 0 skipped, 1 failed\n$/);
  expect([status, at.list('out')]).toEqual([1, ['s16le.jsonl', 'stereo.jsonl']]);
});

test('Ctrl-C leaves no file behind', async () => {
  const { child, done } = startNode([
    COMMAND,
    'run',
    'denoise',
    '-',
    '--raw',
    'mulaw',
    '--raw-rate',
    '8000',
    '-o',
    at('out/call.wav'),
  ]);
  child.stdin.write(Buffer.alloc(8000));
  while (child.exitCode === null && !(existsSync(at('out')) && at.list('out').length > 0)) await setTimeout(20);
  child.kill('SIGINT');
  expect([(await done).status, at.list('out')]).toEqual([130, []]);
});

test('a write that fails, as on a full disk, leaves no file behind', () => {
  const args = [
    'run',
    at.write('model.onnx', filterModel),
    '--rate',
    '16000',
    fixture('s16.flac'),
    '-o',
    at('out.wav'),
  ];
  const { status, stderr } = spawnSync('sh', [
    '-c',
    'ulimit -f 8 && exec "$@"',
    'sh',
    process.execPath,
    COMMAND,
    ...args,
  ]);
  expect([status, String(stderr), at.list()]).toEqual([
    1,
    expect.stringMatching(/IO: Cannot write .*out\.wav/),
    ['model.onnx'],
  ]);
});

test('MODEL may be a module that exports a pipeline', async () => {
  const module = `import { pipeline } from '${pathToFileURL(inProject('dist/index.js'))}';
    export default pipeline((p) => ({ inverse: p.op('Neg', [p.input('audio')]) }), { sampleRate: 16000 });`;
  await pulsify(['run', at.write('invert.mjs', module), fixture('f32le.wav'), '-o', at('out.wav')]);
  const [input, output] = await Promise.all([readAudio(fixture('f32le.wav')), readAudio(at('out.wav'))]);
  expect(output.channels[0]).toEqual(input.channels[0].map((value) => -value));
});

testWithWeights('silero-vad writes segments of speech', async () => {
  const { stdout } = await pulsify([
    'run',
    'silero-vad',
    inProject('tests/recipes/fixtures/speech.wav'),
    '--models',
    models,
    '--segments',
    '-o',
    '-',
  ]);
  expect(stdout).toMatch(/^start,end\n([\d.]+,[\d.]+\n)+$/);
});

test.each([
  ['an unknown recipe', ['denoiser', '-'], /neither a file nor a recipe\. The recipes are denoise, /],
  ['a missing model', ['none.onnx', '-'], /IO: Cannot read none\.onnx/],
  ['raw samples of no rate', ['denoise', '-', '--raw', 's16le'], /--raw-rate/],
  ['a rate that is no number', ['denoise', '-', '--rate', '16k'], /'16k' is not a whole number/],
  ['shard 0', ['denoise', '-', '--shard', '0/2'], /i from 1 to n/],
  ['empty input', ['denoise', '-'], /INVALID_AUDIO: Standard input is empty/],
])('%s is a message, with no stack', async (_, args, message) => {
  const { status, stderr } = await pulsify(['run', ...args, '-o', at('out.wav')]);
  expect(stderr).toMatch(message);
  expect([status, /\n\s+at /.test(stderr), at.list()]).toEqual([1, false, []]);
});
