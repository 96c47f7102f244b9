// PulsifyNode in an OfflineAudioContext, where every sample can be checked.
import { onnxModel } from '../support/onnx.js';
import { stepByHand, withReference } from '../support/reference.js';
import { expectClose, tensor } from '../support/tensors.js';
import { brittle, codec, enhance, expectDelayed, gains, integrator, noise, offline, unstreamable } from './models.js';
import { useSite } from './site.js';

/* global kit */
const site = useSite({ sharesPage: true });
const input = noise(12800);
const at16k = { sampleRate: 16000, options: { sampleRate: 16000 }, input: [input] };
const render = (job) => site.page.evaluate((job) => kit.render(job), { ...at16k, ...job });

describe('audio outputs', () => {
  test.each([8000, 44100, 48000, 96000])(
    'equal the recipe in Node at %i Hz, late by the latency',
    async (sampleRate) => {
      const input = noise(1.5 * sampleRate);
      const { channels, delay, error } = await render({ model: 'denoise', options: {}, input: [input], sampleRate });
      expect(error).toEqual([]);
      expectDelayed(channels[0], await enhance('denoise', input, sampleRate), delay);
    },
  );

  test.each([
    { hop: 64, quantum: 128, least: 0 },
    { hop: 256, quantum: 128, least: 128 },
    { hop: 160, quantum: 128, least: 128 },
    { hop: 160, quantum: 100, least: 140 },
    { hop: 160, quantum: 480, least: 0 },
    { hop: 128, quantum: 1, least: 127 },
  ])('have the least delay, $least, for a hop of $hop and a quantum of $quantum', async ({ hop, quantum, least }) => {
    const { channels, delay } = await render({ model: codec(hop), quantum });
    expect(delay).toBe(least);
    expectDelayed(channels[0], (await offline(codec(hop), input)).y.data, delay);
  });

  test('come from a session for each channel of stereo', async () => {
    const stereo = [input, noise(input.length, 2)];
    const job = { model: codec(160), input: stereo, options: { sampleRate: 16000, channelCount: 2 } };
    const { channels, delay, frames } = await render(job);
    for (const side of [0, 1]) expectDelayed(channels[side], (await offline(codec(160), stereo[side])).y.data, delay);
    expect(new Set(frames.map(({ channel }) => channel))).toEqual(new Set([0, 1]));
  });

  test('come from the mean of stereo by default', async () => {
    const right = noise(input.length, 2);
    const { channels, delay } = await render({ model: codec(160), input: [input, right] });
    const mean = input.map((left, i) => (left + right[i]) / 2);
    expectDelayed(channels[1], (await offline(codec(160), mean)).y.data, delay);
  });

  test('come from a model that was exported as one step', async () => {
    const model = onnxModel((g) => {
      const next = g.Tanh(g.Add(g.MatMul(g.input('x', [1, 80]), g.weights([80, 8])), g.input('state', [1, 8])));
      return { y: g.MatMul(next, g.weights([8, 80])), state_out: next };
    });
    const { channels, delay } = await render({ model });
    const steps = { x: tensor([input.length / 80, 1, 80], input) };
    const first = { state: tensor([1, 8], 0) };
    const { y } = await withReference(model, (run) => stepByHand(run, steps, { state: 'state_out' }, first));
    expectDelayed(channels[0], y.data, delay);
  });
});

test('other outputs arrive as events with their time, and the input passes where none is audio', async () => {
  const { channels, delay, frames } = await render({
    model: codec(40),
    options: { sampleRate: 16000, outputs: ['peak'] },
  });
  const values = frames.flatMap((event) => [...event.frames.data]);
  expectClose(tensor([1, 1, values.length], values), (await offline(codec(40), input)).peak);
  frames.reduce((count, event) => {
    expect(event).toMatchObject({ output: 'peak', frameDuration: 0.0025, time: expect.closeTo(count * 0.0025, 9) });
    expect(event.frames.dims.slice(1)).toEqual([1, 1]);
    return count + event.frames.dims[0];
  }, 0);
  expect(delay).toBe(0);
  expect(channels[0]).toEqual(input);
});

test('bypass fades to the input at the same delay, and back', async () => {
  const { channels, delay } = await site.page.evaluate(
    (job) => kit.render(job, { 3200: (node) => (node.bypass = true), 6400: (node) => (node.bypass = !node.bypass) }),
    { ...at16k, model: codec(256) },
  );
  const wet = (await offline(codec(256), input)).y.data;
  const share = (i) => Math.min(1, Math.max(0, (3199 + 160 - i) / 160, (i - 6399) / 160));
  const expected = wet.map((value, i) => share(i + delay) * value + (1 - share(i + delay)) * input[i]);
  expectDelayed(channels[0], expected, delay);
});

describe('controls', () => {
  const job = {
    ...at16k,
    model: gains,
    options: { sampleRate: 16000, controls: { gain: 0.5, parts: tensor([2], 1) } },
  };

  test('that are scalars are AudioParams', async () => {
    const { channels, audioOutputs } = await site.page.evaluate(
      (job) => kit.render(job, { 0: (node) => node.parameters.get('gain').setValueAtTime(-1, 0.4) }),
      job,
    );
    expect(audioOutputs).toEqual(['y', 'z']);
    expectDelayed(
      channels[0],
      input.map((value, i) => value * (i < 6400 ? 0.5 : -1)),
      0,
    );
  });

  test('that are not change by set, and outlast a reset', async () => {
    const { channels } = await site.page.evaluate(
      ([job, parts]) => kit.render(job, { 6400: (node) => node.set({ parts }), 9600: (node) => node.reset() }),
      [{ ...job, output: 1 }, tensor([2], [1, 2])],
    );
    expectDelayed(
      channels[0],
      input.map((value, i) => value * (i < 6400 ? 2 : 3)),
      0,
    );
  });
});

test('reset starts a new stream', async () => {
  const { channels, delay, frames } = await site.page.evaluate(
    (job) => kit.render(job, { 6528: (node) => node.reset() }),
    { ...at16k, model: codec(256) },
  );
  const fresh = await offline(codec(256), input.subarray(6528));
  expectDelayed(channels[0].subarray(6528), fresh.y.data, delay);
  expect(frames.filter(({ time }) => time === 0).map(({ contextTime }) => contextTime)).toEqual([0, 0.408]);
});

describe('one bad sample', () => {
  test.each([NaN, Infinity, -Infinity, 3e38])('that is %d counts as silence', async (bad) => {
    const { channels, stats } = await render({ model: integrator, input: [input.with(1000, bad)] });
    expectDelayed(channels[0], (await offline(integrator, input.with(1000, 0))).y.data, 0);
    expect(stats.recoveries).toBe(0);
  });

  test('that overflows the state lets the input through while the model starts afresh', async () => {
    const spiked = input.with(1000, 5000);
    const { channels, stats, error } = await render({ model: integrator, input: [spiked] });
    expectDelayed(channels[0], spiked, 0, 1001, 1024);
    const fresh = (await offline(integrator, input.subarray(1024))).y.data;
    expectDelayed(channels[0], fresh, 1024, 1024 + 160);
    expect([stats.recoveries, error]).toEqual([1, []]);
  });
});

test('a model that fails fires one error, and the input passes from then on', async () => {
  const spiked = input.with(6500, 7);
  const { channels, error } = await render({ model: brittle, input: [spiked] });
  expect(error).toEqual([expect.stringMatching(/worklet has failed.*Gather/s)]);
  expectDelayed(
    channels[0],
    spiked.map((value, i) => (i < 6400 ? 2 * value : value)),
    0,
  );
});

describe('create rejects', () => {
  const features = onnxModel((g) => ({ y: g.Relu(g.input('x', [1, 80, 'T'])) }));
  const logarithm = onnxModel((g) => ({ y: g.Log(g.input('x', [1, 'T'])) }));

  test.each([
    ['an unknown rate', { model: codec(64), options: {} }, 'INVALID_INPUT', /sampleRate/],
    ['a model that cannot stream', { model: unstreamable() }, 'NOT_STREAMABLE', /ReduceMean/],
    ['a model of features', { model: features }, 'INVALID_INPUT', /not mono audio/],
    ['a model that plays NaN', { model: logarithm }, 'INVALID_MODEL', /NaN/],
    ['an unknown recipe', { model: 'denoize' }, 'INVALID_INPUT', /denoize/],
    ['an unknown thread', { model: 'denoise', options: { thread: 'main' } }, 'INVALID_INPUT', /thread/],
    ['a missing worklet', { model: 'denoise', options: { workletUrl: '/' } }, 'IO', /workletUrl/],
  ])('%s with its cause', async (_, job, code, message) => {
    const failure = await site.page.evaluate((job) => kit.failureOf(kit.render(job)), { ...at16k, ...job });
    expect(failure).toMatchObject({ name: 'PulsifyError', code, message: expect.stringMatching(message) });
  });
});
