import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { encode } from 'wav-encoder';
import { launchBrowser } from '../support/browser.js';
import { codec, detector } from './models.js';
import { openKit, useSite } from './site.js';

/* global kit, streams */

// The microphone plays 0.5 s of a 440 Hz tone in every 1.5 s.
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'pulsify-'));
const microphone = path.join(folder, 'bursts.wav');
const burst = (_, i) => (i >= 24000 && i < 48000 ? 0.5 * Math.sin((2 * Math.PI * 440 * i) / 48000) : 0);
const channelData = [Float32Array.from({ length: 72000 }, burst)];
fs.writeFileSync(microphone, new Uint8Array(encode.sync({ sampleRate: 48000, channelData })));
afterAll(() => fs.rmSync(folder, { recursive: true }));

const site = useSite({ launch: () => launchBrowser({ microphone }) });
const run = (body, argument = detector) => site.page.evaluate(body, argument);

beforeEach(() =>
  run(() => {
    // Remembers each stream that is granted, after `permission` has settled.
    const grant = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    Object.assign(globalThis, { streams: [], options: { sampleRate: 16000, constraints: kit.RAW } });
    navigator.mediaDevices.getUserMedia = async (constraints) => {
      await globalThis.permission;
      return streams[streams.push(await grant(constraints)) - 1];
    };
    globalThis.states = () => streams.flatMap((stream) => stream.getTracks().map((track) => track.readyState));
  }),
);

/* global options, states */

test('calls back with frames, and with each utterance at the rate of the model', async () => {
  const { starts, ends, frames, after } = await run(async (model) => {
    const [starts, ends, frames] = [[], [], []];
    const listener = await kit.listen(await kit.open(model), {
      ...options,
      segmenter: { preRoll: 0.1, postRoll: 0.1, minSilence: 0.2 },
      onSpeechStart: ({ start }) => starts.push(start),
      onSpeechEnd: (utterance) => ends.push(utterance),
      onFrames: ({ time }) => frames.push(time),
    });
    await kit.until(() => ends.length === 2);
    listener.stop();
    await kit.until(() => listener.node.context.state === 'closed');
    return { starts, ends, frames, after: states() };
  });
  const { start, end, audio, sampleRate } = ends[1];
  const peak = (from, to) => Math.max(...audio.slice(from, to).map(Math.abs));
  expect(starts).toEqual(ends.map(({ start }) => start));
  expect([sampleRate, audio.length]).toEqual([16000, Math.round((end - start) * 16000)]);
  // The roll before and after is silent, and the hop next to each holds the tone.
  expect(Math.max(peak(0, 1500), peak(-1500))).toBeLessThan(0.01);
  expect(Math.min(peak(1600, 2112), peak(-2112, -1600))).toBeGreaterThan(0.24);
  expect(frames.slice(0, 3)).toEqual([0, 0.032, 0.064].map((time) => expect.closeTo(time, 9)));
  expect(after).toEqual(['ended']);
});

test('pause ends the open utterance and the callbacks, until resume', async () => {
  const log = await run(async (model) => {
    const log = [];
    let frames = 0;
    const listener = await kit.listen(await kit.open(model), {
      ...options,
      onSpeechStart: () => log.push('start'),
      onSpeechEnd: () => log.push('end'),
      onFrames: () => frames++,
    });
    await kit.until(() => log.length === 1);
    await listener.pause();
    const before = frames;
    await kit.sleep(300);
    log.push(`paused: ${frames - before} frames, ${states()}`);
    await listener.resume();
    await kit.until(() => log.length === 4);
    listener.stop();
    return log;
  });
  expect(log).toEqual(['start', 'end', 'paused: 0 frames, live', 'start', 'end']);
});

test('stop while permission is pending rejects at once, and releases the microphone when it is granted', async () => {
  const result = await run(async () => {
    const { promise, resolve } = Promise.withResolvers();
    globalThis.permission = promise;
    const starting = kit.listen('denoise');
    await kit.sleep(100);
    starting.stop();
    const { name } = await kit.failureOf(starting);
    resolve();
    await kit.until(() => streams.length > 0);
    return [name, states()];
  });
  expect(result).toEqual(['AbortError', ['ended']]);
});

test('a borrowed stream stays live after stop, and a signal stops as well', async () => {
  const result = await run(async () => {
    const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
    const controller = new AbortController();
    const { node } = await kit.listen('denoise', { stream, signal: controller.signal });
    controller.abort();
    await kit.until(() => node.context.state === 'closed');
    return states();
  });
  expect(result).toEqual(['live']);
});

test('opens the chosen device, and says so if there is none such', async () => {
  const { wanted, opened, missing } = await run(async () => {
    await navigator.mediaDevices.getUserMedia({ audio: true });
    const { deviceId } = (await navigator.mediaDevices.enumerateDevices()).findLast(
      ({ kind }) => kind === 'audioinput',
    );
    const { stream } = await kit.listen('denoise', { deviceId });
    const missing = await kit.failureOf(kit.listen('denoise', { deviceId: 'none' }));
    return { wanted: deviceId, opened: stream.getTracks()[0].getSettings().deviceId, missing };
  });
  expect(opened).toBe(wanted);
  expect(missing).toMatchObject({ code: 'IO', message: expect.stringMatching(/No microphone matches/) });
});

test('a lost device stops listening with an error', async () => {
  const result = await run(async () => {
    const { promise, resolve } = Promise.withResolvers();
    const { stream } = await kit.listen('denoise', { onError: resolve });
    stream.getTracks()[0].dispatchEvent(new Event('ended'));
    return [(await promise).message, states()];
  });
  expect(result).toEqual([expect.stringMatching(/microphone was lost/), ['ended']]);
});

test('a model that cannot find speech is refused, and the microphone is released', async () => {
  const result = await run(async () => {
    const failure = await kit.failureOf(kit.listen('denoise', { onSpeechEnd() {} }));
    return [failure.message, states()];
  });
  expect(result).toEqual([expect.stringMatching(/silero-vad/), ['ended']]);
});

test('a denied permission is a clear error', async () => {
  const browser = await launchBrowser({ args: ['--deny-permission-prompts'] });
  const page = await openKit(browser, site.server);
  const failure = await page.evaluate(() => kit.failureOf(kit.listen('denoise'))).finally(() => browser.close());
  expect(failure).toMatchObject({ code: 'IO', message: expect.stringMatching(/Permission .* denied/) });
});

describe('denoiseTrack', () => {
  test('gives a track that carries the sound, and whose stop leaves the source live', async () => {
    const result = await run(async (model) => {
      const [source] = (await navigator.mediaDevices.getUserMedia({ audio: kit.RAW })).getTracks();
      const track = await kit.denoiseTrack(source);
      const sender = new RTCPeerConnection().addTrack(track);
      const heard = Promise.withResolvers();
      const stream = new MediaStream([track]);
      await kit.listen(await kit.open(model), { ...options, stream, onSpeechStart: heard.resolve });
      await heard.promise;
      track.stop();
      await kit.until(() => track.node.context.state === 'closed');
      return [sender.track === track, track.readyState, source.readyState];
    });
    expect(result).toEqual([true, 'ended', 'live']);
  });

  test('refuses a model with no audio output', async () => {
    const failure = await run(async (bytes) => {
      const [source] = (await navigator.mediaDevices.getUserMedia({ audio: true })).getTracks();
      return kit.failureOf(kit.denoiseTrack(source, { ...options, model: await kit.open(bytes), outputs: ['peak'] }));
    }, codec(64));
    expect(failure.message).toMatch(/no audio output/);
  });
});
