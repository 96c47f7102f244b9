// PulsifyNode in real time, with a WAV file as the microphone.
import { launchBrowser } from '../support/browser.js';
import { onnxModel } from '../support/onnx.js';
import { expectClose, tensor } from '../support/tensors.js';
import { brittle, codec, enhance, expectDelayed, gains, offline } from './models.js';
import { SAMPLE, useSite } from './site.js';

/* global kit, gc */
const args = ['--js-flags=--expose-gc --expose-statistics --no-concurrent-recompilation'];
const site = useSite({ launch: () => launchBrowser({ microphone: SAMPLE, args }) });

/** More than a worker needs even while other tests take every core. */
const headroom = 0.75;
const inWorker = { thread: 'worker', headroom };

test.each([
  ['worklet', 44100],
  ['worklet', 48000],
  ['worker', 44100],
  ['worker', 48000],
])('in the %s at %i Hz, the output equals the same pipeline in Node', async (thread, sampleRate) => {
  const job = { model: 'denoise', options: { thread, headroom }, sampleRate, seconds: 2 };
  const played = await site.page.evaluate((job) => kit.playLive(job), job);
  expect(played).toMatchObject({ thread, error: [] });
  expectDelayed(played.wet, await enhance('denoise', played.dry, sampleRate), played.delay);
});

test('a worker reports frames', async () => {
  const job = { model: codec(160), options: { ...inWorker, sampleRate: 16000 }, sampleRate: 16000, seconds: 1.2 };
  const { dry, frames } = await site.page.evaluate((job) => kit.playLive(job), job);
  const peaks = frames.flatMap((event) => [...event.frames.data]).slice(0, 40);
  expectClose(tensor([1, 1, 40], peaks), (await offline(codec(160), dry.subarray(0, 6400))).peak);
});

test('a worker follows the parameters', async () => {
  const options = { ...inWorker, sampleRate: 16000, controls: { gain: 2, parts: tensor([2], 1) } };
  const { wet, delay } = await site.page.evaluate(
    (job) =>
      kit.playLive(job, (context, node) => {
        node.parameters.get('gain').setValueAtTime(-3, context.currentTime + 0.1);
        const source = new ConstantSourceNode(context);
        source.start();
        return source;
      }),
    { model: gains, options, sampleRate: 16000, seconds: 1 },
  );
  expect([wet[delay + 800], wet[delay + 2400]]).toEqual([2, -3]);
});

test('once warm and untimed, a quantum leaves no more garbage than an empty context does', async () => {
  const [idle, playing] = await site.page.evaluate(async () => {
    async function garbagePerQuantum(model) {
      const context = new OfflineAudioContext(1, 62 * 48000, 48000);
      const [probe, source] = [await kit.openProbe(context), new OscillatorNode(context)];
      const node = model ? await kit.PulsifyNode.create(context, model, { timed: false }) : new GainNode(context);
      source.connect(node).connect(probe).connect(context.destination);
      source.start();
      const heapAt = (time) =>
        context.suspend(time).then(() => probe.ask({ heap: true }).finally(() => context.resume()));
      const [before, after] = await Promise.all([heapAt(50), heapAt(60), context.startRendering()]);
      return after.bytes / ((after.frame - before.frame) / 128);
    }
    return [await garbagePerQuantum(), await garbagePerQuantum('denoise')];
  });
  // The smallest object has 12 bytes. What is left below that is the stats message, twice a second.
  expect(Math.abs(playing - idle)).toBeLessThan(4);
});

describe('a model that needs more than real time', () => {
  // 300 thousand multiplications a sample, at 192 kHz.
  const heavy = onnxModel((g) => {
    const wide = g.Tanh(g.Conv(g.input('x', [1, 1, 'T']), g.weights([384, 1, 1])));
    return { y: g.Conv(g.Tanh(g.Conv(wide, g.weights([384, 384, 2]), { pads: [1, 0] })), g.weights([1, 384, 1])) };
  });

  test('goes to a worker, reports its overruns, and lets the input through', async () => {
    const job = { model: heavy, options: { sampleRate: 192000 }, sampleRate: 48000, seconds: 1.2 };
    const { thread, stats, dry, wet, delay } = await site.page.evaluate((job) => kit.playLive(job), job);
    expect(thread).toBe('worker');
    expect(stats.overruns).toBeGreaterThan(0);
    expect(stats.load).toBeGreaterThan(0);
    expectDelayed(wet, dry, delay, 43200);
  });
});

test('when the worker fails, the node fires error and passes the input at the same delay', async () => {
  const job = {
    model: brittle,
    options: { ...inWorker, sampleRate: 16000 },
    sampleRate: 16000,
    seconds: 2,
  };
  const { dry, wet, delay, error } = await site.page.evaluate(
    (job) =>
      kit.playLive(job, (context) => {
        const source = new ConstantSourceNode(context, { offset: 0.5 });
        source.offset.setValueAtTime(3, context.currentTime + 1);
        source.start();
        return source;
      }),
    job,
  );
  expect(error).toEqual([expect.stringMatching(/worker has failed.*Gather/s)]);
  expect(wet[delay + 100]).toBe(1);
  expectDelayed(wet, dry, delay, delay + 16000);
});

test('a worker that cannot load makes create reject', async () => {
  const failure = await site.page.evaluate(async () => {
    const context = new AudioContext();
    await kit.PulsifyNode.create(context, 'denoise');
    return kit.failureOf(kit.PulsifyNode.create(context, 'denoise', { thread: 'worker', workletUrl: '/' }));
  });
  expect(failure).toMatchObject({ code: 'IO', message: expect.stringMatching(/worker.*did not load/) });
  site.page.errors.length = 0;
});

test('200 cycles of create and dispose leave no engine and no worker alive', async () => {
  const { made, sizes, onPage, afterDispose } = await site.page.evaluate(async (bytes) => {
    const model = await kit.loadModel(bytes);
    const kept = [];
    WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
      construct: (Instance, parameters) => {
        const instance = new Instance(...parameters);
        kept.push(new WeakRef(Object.values(instance.exports).find((each) => each instanceof WebAssembly.Memory)));
        return instance;
      },
    });
    const context = new AudioContext({ sampleRate: 16000 });
    const probe = await kit.openProbe(context);
    const source = new ConstantSourceNode(context);
    source.start();
    let node;
    for (let cycle = 0; cycle < 200; cycle++) {
      node = await kit.PulsifyNode.create(context, model, {
        sampleRate: 16000,
        thread: cycle % 20 ? 'worklet' : 'worker',
      });
      source.connect(node).connect(context.destination);
      kept.push(new WeakRef(node));
      node.dispose();
      node.dispose();
      source.disconnect();
    }
    const afterDispose = await kit.failureOf(Promise.try(() => node.reset()));
    node = undefined;
    for (let round = 0; round < 6; round++) await Promise.all([gc({ execution: 'async' }), kit.sleep(100)]);
    return {
      ...(await probe.ask({ memories: true })),
      onPage: kept.filter((each) => each.deref()).length,
      afterDispose,
    };
  }, codec(64));
  expect({ made, sizes, onPage }).toEqual({ made: 190, sizes: [], onPage: 0 });
  expect(afterDispose.code).toBe('DISPOSED');
  expect(site.page.workers()).toEqual([]);
}, 180_000);
