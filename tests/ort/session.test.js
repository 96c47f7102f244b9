// Each behaviour is held against onnxruntime-web's own, in the same process.
import * as ours from 'pulsify/ort';
import { filter, mixer, withExternalData } from '../core/models.js';
import { isolated } from '../support/isolated.js';
import { onnxModel } from '../support/onnx.js';
import { ort as peer } from '../support/reference.js';
import { expectClose, randomTensor } from '../support/tensors.js';

const plain = (results) =>
  Object.entries(results).map(([name, { type, dims, data }]) => [name, type, [...dims], [...data]]);
const feeds = (ort) => ({ a: new ort.Tensor('float32', [5, 7]), b: new ort.Tensor('float32', [1, 2]) });
const open = (ort, ...args) => ort.InferenceSession.create(...args);
const run = async (ort, ...args) => plain(await (await open(ort, mixer)).run(...args));
const padded = Uint8Array.from([1, 2, 3, ...mixer]).buffer;
const shapes = onnxModel((g) => ({ y: g.declare(g.Relu(g.input('x', ['N', 3])), 'float32', ['N', 3]) }));
const scaled = onnxModel((g) => ({ y: g.Mul(g.input('x', [2]), g.Cast(g.input('rate', [], 'int64'), { to: 1 })) }));

test.each(
  Object.entries({
    'all outputs': (ort) => run(ort, feeds(ort)),
    'fetches by name': (ort) => run(ort, feeds(ort), ['difference']),
    'fetches as an object': (ort) => run(ort, feeds(ort), { sum: null }, { tag: 'run' }),
    'run options in place of fetches': (ort) => run(ort, feeds(ort), { logSeverityLevel: 4 }),
    'a scalar fed with the dims [1]': async (ort) =>
      plain(await (await open(ort, scaled)).run({ x: feeds(ort).a, rate: new ort.Tensor('int64', [2n]) })),
    'a range of a buffer': async (ort) => [
      (await open(ort, padded, 3)).inputNames,
      (await open(ort, padded, 3, mixer.length, {})).outputNames,
    ],
    metadata: async (ort) => {
      const session = await open(ort, shapes);
      return [session.inputNames, session.outputNames, session.inputMetadata, session.outputMetadata];
    },
    'free dimension overrides': async (ort) =>
      (await open(ort, shapes, { freeDimensionOverrides: { N: 4 } })).inputMetadata,
    classes: async (ort) => {
      const session = await open(ort, mixer);
      return [session instanceof ort.InferenceSession, (await session.run(feeds(ort))).sum instanceof ort.Tensor];
    },
  }),
)('%s: the same result', async (_, program) => {
  expect(JSON.stringify(await program(ours))).toBe(JSON.stringify(await program(peer)));
});

test.each(
  Object.entries({
    'a missing input': (ort) => run(ort, { a: feeds(ort).a }),
    'an unknown input': (ort) => run(ort, { ...feeds(ort), c: feeds(ort).a }),
    'an unknown fetch': (ort) => run(ort, feeds(ort), ['product']),
    'another type': (ort) => run(ort, { ...feeds(ort), b: new ort.Tensor('int32', [1, 2]) }),
    'a tensor to fill of another size': (ort) => run(ort, feeds(ort), { sum: new ort.Tensor('float32', [0]) }),
    'options that are no object': (ort) => open(ort, mixer, 'wasm'),
    'bytes that are no model': (ort) => open(ort, Uint8Array.of(1, 2, 3), { logSeverityLevel: 4 }),
    'a released session': async (ort) => {
      const session = await open(ort, mixer);
      await session.release();
      return session.run(feeds(ort));
    },
  }),
)('%s: both reject', async (_, program) => {
  for (const ort of [peer, ours]) await expect(program(ort)).rejects.toBeDefined();
});

test('a tensor among the fetches is filled and returned, as the API says', async () => {
  const sum = new ours.Tensor('float32', [0, 0]);
  const results = await (await open(ours, mixer)).run(feeds(ours), { sum });
  expect(results.sum).toBe(sum);
  expect([...sum.data]).toEqual([6, 9]);
});

test('external data is taken in the same form', async () => {
  const { bytes, data } = withExternalData(filter, 'w.bin');
  const { type, dims, data: values } = randomTensor([1, 2, 9]);
  const program = async (ort) => {
    const session = await open(ort, bytes, { externalData: [{ path: 'w.bin', data }] });
    return (await session.run({ x: new ort.Tensor(type, values, dims) })).y;
  };
  expectClose(await program(ours), await program(peer));
});

test('any execution provider runs on pulsify, and the real onnxruntime beside it keeps its own', () => {
  const failures = isolated(async () => {
    const [ours, peer] = [(await import('pulsify/ort')).default, await import('onnxruntime-web')];
    const failure = (ort, ...executionProviders) =>
      ort.InferenceSession.create(Uint8Array.of(1), { executionProviders, logSeverityLevel: 4 }).catch(
        (error) => error.name,
      );
    const providers = ['wasm', 'cpu', 'webgpu', { name: 'cuda' }];
    return Promise.all([failure(peer), failure(peer, 'wasm'), ...providers.map((provider) => failure(ours, provider))]);
  });
  expect(failures).toEqual(['Error', 'Error', ...Array(4).fill('PulsifyError')]);
});
