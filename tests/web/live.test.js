// PulsifyNode in real time, with a WAV file as the microphone.
import { launchBrowser } from '../support/browser.js';
import { onnxModel } from '../support/onnx.js';
import { brittle, codec, enhance, expectDelayed } from './models.js';
import { SAMPLE, useSite } from './site.js';

/* global kit, gc */
const args = ['--js-flags=--expose-gc --expose-statistics'];
const site = useSite({ launch: () => launchBrowser({ microphone: SAMPLE, args }) });

/** More than a worker needs even while other tests take every core. */
const headroom = 0.75;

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
    options: { thread: 'worker', headroom, sampleRate: 16000 },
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
  expect(failure).toMatchObject({ name: 'PulsifyError', message: expect.stringMatching(/worker.*did not load/) });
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
