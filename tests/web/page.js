// What the tests run in the page.
import { loadModel } from '../../dist/index.js';
import { PulsifyNode } from '../../dist/web/index.js';

export * from '../../dist/index.js';
export * from '../../dist/recipes/index.js';
export * from '../../dist/web/index.js';

/** A recipe's name as it is, and bytes as a model. */
export const open = (model) => (typeof model === 'string' ? model : loadModel(model));

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export async function until(holds) {
  while (!(await holds())) await sleep(10);
}

/** What a promise rejects with, as plain data. */
export const failureOf = (promise) =>
  promise.then(
    () => 'no failure',
    ({ name, code, message, op }) => ({ name, code, message, op }),
  );

/** Collects a node's events as plain data. */
export function collect(node) {
  const events = { frames: [], error: [] };
  node.addEventListener('frames', ({ output, channel, frames, time, contextTime, frameDuration }) =>
    events.frames.push({ output, channel, frames, time, contextTime, frameDuration }),
  );
  node.addEventListener('error', ({ error }) => events.error.push(error.message));
  return events;
}

/**
 * Renders channels of samples through a node, offline. `actions` maps a sample position to a function of the node,
 * which is called when rendering reaches it; 0 is before it starts.
 */
export async function render({ model, options, input, sampleRate, quantum, output = 0 }, actions = {}) {
  const shape = { numberOfChannels: input.length, length: input[0].length, sampleRate };
  const context = new OfflineAudioContext({ ...shape, renderSizeHint: quantum });
  const node = await PulsifyNode.create(context, await open(model), options);
  const events = collect(node);
  const buffer = new AudioBuffer(shape);
  input.forEach((samples, channel) => buffer.copyToChannel(samples, channel));
  const source = new AudioBufferSourceNode(context, { buffer });
  source.connect(node).connect(context.destination, output);
  source.start();
  for (const [position, act] of Object.entries(actions)) {
    if (position === '0') act(node);
    else
      context.suspend(position / sampleRate).then(async () => {
        act(node);
        await node.settled();
        await context.resume();
      });
  }
  const rendered = await context.startRendering();
  await node.settled();
  const { latency, thread, stats, audioOutputs } = node;
  const channels = input.map((_, channel) => rendered.getChannelData(channel));
  return { channels, delay: Math.round(latency * sampleRate), thread, stats, audioOutputs, ...events };
}

/** A node of tests/web/probe.js, with a function that sends it a request and resolves to the answer. */
export async function openProbe(context) {
  await context.audioWorklet.addModule(new URL('./probe.js', import.meta.url));
  const probe = new AudioWorkletNode(context, 'probe', {
    numberOfInputs: 2,
    channelCount: 1,
    channelCountMode: 'explicit',
  });
  const ask = (request) =>
    new Promise((resolve) => {
      probe.port.onmessage = ({ data }) => resolve(data);
      probe.port.postMessage(request);
    });
  return Object.assign(probe, { ask });
}

/** Plays a source through a node in real time, and records both from the node's first sample. */
export async function playLive({ model, options, sampleRate, seconds }, openSource = openRawMicrophone) {
  const context = new AudioContext({ sampleRate });
  await context.suspend();
  const node = await PulsifyNode.create(context, await open(model), options);
  const events = collect(node);
  const [probe, source] = [await openProbe(context), await openSource(context, node)];
  source.connect(probe, 0, 0);
  source.connect(node).connect(probe, 0, 1).connect(context.destination);
  await probe.ask({ record: Math.round(seconds * context.sampleRate) });
  await context.resume();
  const [dry, wet] = await probe.ask({ recording: true });
  const { latency, thread, stats } = node;
  await context.close();
  return {
    dry,
    wet,
    sampleRate: context.sampleRate,
    delay: Math.round(latency * context.sampleRate),
    thread,
    stats,
    ...events,
  };
}

export const RAW = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };

async function openRawMicrophone(context) {
  return context.createMediaStreamSource(await navigator.mediaDevices.getUserMedia({ audio: RAW }));
}
