import { loadModel, loadRecipe, openProbe, PulsifyNode, RAW, sleep } from '../../tests/web/page.js';
import { speechLike } from '../signals.js';
import { milliseconds, quantile } from '../timing.js';

const sampleRate = 48000;
const models = '/weights/';

/** The time of a quantum, as the whole of an offline render over its quanta. */
async function timeQuantum(model) {
  const length = 30 * sampleRate;
  const context = new OfflineAudioContext(1, length, sampleRate);
  const source = new AudioBufferSourceNode(context, { buffer: new AudioBuffer({ length, sampleRate }) });
  source.buffer.copyToChannel(Float32Array.from(speechLike(length)), 0);
  source.connect(await PulsifyNode.create(context, model)).connect(context.destination);
  source.start();
  return (1000 * (await milliseconds(() => context.startRendering()))) / (length / 128);
}

async function garbagePerQuantum(probe) {
  const [before, , after] = [await probe.ask({ heap: true }), await sleep(3000), await probe.ask({ heap: true })];
  return after.bytes / ((after.frame - before.frame) / 128);
}

/** The rows for creating nodes while the context plays, and for the garbage of the last one. */
async function* timeLive(name, model) {
  const context = new AudioContext({ sampleRate });
  const probe = await openProbe(context);
  const [waits, stalls] = [[], []];
  probe.connect(context.destination);
  const idleGarbage = await garbagePerQuantum(probe);
  const watch = async () => sleep(200).then(() => probe.ask({ stall: true }));
  const [, idle] = [await watch(), await watch()];
  let node;
  for (let round = 0; round < 5; round++) {
    node?.dispose();
    waits.push(
      await milliseconds(async () => (node = await PulsifyNode.create(context, model, { thread: 'worklet' }))),
    );
    stalls.push(await watch());
  }
  yield { name: `${name}: create`, unit: 'ms', ours: quantile(waits, 0.5) };
  const note = `longest gap between quanta ${Math.max(...stalls.map(({ gap }) => gap))} ms, and ${idle.gap} ms when idle`;
  yield {
    name: `${name}: the audio thread stalls for`,
    unit: 'ms',
    ours: quantile(
      stalls.map(({ stall }) => stall),
      0.5,
    ),
    note,
  };

  const source = new OscillatorNode(context);
  source.connect(node).connect(context.destination);
  source.start();
  await sleep(12_000); // Until V8 has optimised the processor, its arithmetic is boxed.
  const garbage = (await garbagePerQuantum(probe)) - idleGarbage;
  yield { name: `${name}: garbage a quantum`, unit: 'B', ours: garbage, note: 'beyond that of an idle context' };
  await context.close();
}

/** `subjects` maps a row's name to a model's bytes or a recipe's name. */
export async function* timeNodes({ subjects }) {
  for (const [name, subject] of Object.entries(subjects)) {
    const model = await (typeof subject === 'string'
      ? loadRecipe(subject, { models })
      : loadModel(subject, { sampleRate }));
    yield { name: `${name}: a quantum`, unit: 'us', ours: await timeQuantum(model), note: 'of 2,667 us' };
    yield* timeLive(name, model);
  }
}

/** A recipe on the microphone, with the node's own figures and the browser's. */
export async function* playLong({ recipe, seconds }) {
  const context = new AudioContext({ sampleRate });
  const node = await PulsifyNode.create(context, recipe, { models });
  const microphone = context.createMediaStreamSource(await navigator.mediaDevices.getUserMedia({ audio: RAW }));
  const loads = [];
  node.addEventListener('stats', ({ detail }) => loads.push(detail.load));
  microphone.connect(node).connect(context.destination);
  await sleep(1000 * seconds);
  const quanta = Math.round((context.currentTime * sampleRate) / 128);
  yield { name: 'overruns', unit: '', ours: node.stats.overruns, note: `of ${quanta} quanta, in the ${node.thread}` };
  yield { name: 'worst quantum', unit: 'ms', ours: node.stats.worstPush, note: 'of 2.67 ms, by a clock of 1 ms' };
  yield { name: 'load', unit: '%', ours: (100 * loads.reduce((sum, load) => sum + load)) / loads.length };
  yield { name: 'latency', unit: 'ms', ours: 1000 * node.latency };
  if (context.playbackStats)
    yield { name: 'gaps that the browser counted', unit: '', ours: context.playbackStats.underrunEvents };
}
