// A fresh process that goes from `import` to a first result, and reports what that took. Its parent sends the job.
import { once } from 'node:events';

const RUNTIMES = {
  async ours({ bytes, options, chunk }) {
    const { loadModel } = await import('pulsify');
    return (await loadModel(bytes)).stepwise(options).createSession().push(chunk);
  },
  async peer({ bytes, feeds }) {
    const { env, InferenceSession, Tensor } = await import('onnxruntime-web');
    env.wasm.numThreads = 1;
    const session = await InferenceSession.create(bytes, { logSeverityLevel: 4 });
    const tensors = Object.entries(feeds).map(([name, { type, data, dims }]) => [name, new Tensor(type, data, dims)]);
    return session.run(Object.fromEntries(tensors));
  },
};

const [job] = await once(process, 'message');
const [memory, start] = [process.memoryUsage.rss(), performance.now()];
await RUNTIMES[job.runtime](job);
const cost = { ms: performance.now() - start, MB: (process.memoryUsage.rss() - memory) / 1e6 };
process.send(cost, () => process.exit());
