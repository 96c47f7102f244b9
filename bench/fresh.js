// Jobs that only a fresh process can measure. This file is both that process and the way to start it.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { liveBytes } from './memory.js';

async function costOf(work) {
  const [memory, start] = [process.memoryUsage.rss(), performance.now()];
  await work();
  return { ms: performance.now() - start, MB: (process.memoryUsage.rss() - memory) / 1e6 };
}

const JOBS = {
  firstResult: ({ model: { bytes, externalData }, options, chunk }) =>
    costOf(async () => {
      const { loadModel } = await import('pulsify');
      (await loadModel(bytes, { externalData })).stepwise(options).createSession().push(chunk);
    }),

  peersFirstResult: ({ model, feeds }) =>
    costOf(async () => {
      const { env, InferenceSession, Tensor } = await import('onnxruntime-web');
      env.wasm.numThreads = 1;
      const externalData = Object.entries(model.externalData ?? {}).map(([path, data]) => ({ path, data }));
      const session = await InferenceSession.create(model.bytes, { externalData, logSeverityLevel: 4 });
      const tensors = Object.entries(feeds).map(([name, { type, data, dims }]) => [name, new Tensor(type, data, dims)]);
      await session.run(Object.fromEntries(tensors));
    }),

  /** The first sessions fill the holes that planning left in the engine's heap, and are not counted. */
  async sessionBytes(c) {
    await (await import('pulsify')).loadEngine();
    const { bindings } = (await import('../dist/core/engine.js')).runningEngine();
    const { hopsOf, openStream } = await import('./races.js');
    const [pulsed, [chunk], sessions] = [openStream(c), hopsOf(c), []];
    const add = () => sessions.at(sessions.push(pulsed.createSession()) - 1).push(chunk);
    const used = () => (liveBytes(), bindings.heapEnd() + process.memoryUsage().heapUsed);
    for (const end = bindings.heapEnd(); bindings.heapEnd() < end + 2 ** 22;) add();
    const [before, count] = [used(), Math.min(1000, Math.floor(1e9 / pulsed.stateBytes))];
    for (let made = 0; made < count; made++) add();
    return { bytes: (used() - before) / count, stateBytes: pulsed.stateBytes };
  },
};

/** The result of one of the jobs. */
export async function inFreshProcess(job, argument) {
  const child = fork(new URL(import.meta.url), [job], { serialization: 'advanced' });
  let result;
  child.once('message', (message) => (result = message)).send(argument);
  await once(child, 'close');
  if (!result) throw new Error(`the process for ${job} gave no result`);
  return result;
}

if (import.meta.main) {
  const [argument] = await once(process, 'message');
  process.send(await JOBS[process.argv[2]](argument), () => process.exit());
}
