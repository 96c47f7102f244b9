import { loadModel } from 'pulsify';
import { expectError } from '../support/errors.js';
import { isolated } from '../support/isolated.js';
import { dense } from '../support/layers.js';
import { onnxModel } from '../support/onnx.js';
import { randomTensor } from '../support/tensors.js';
import { filter, recurrence } from './models.js';

const x = randomTensor([1, 2, 10]);

async function family() {
  const model = await loadModel(filter);
  const pulsed = model.pulsify();
  return { model, pulsed, session: pulsed.createSession() };
}

test.each([
  ['model', ['run', 'pulsify', 'stepwise', 'toPortable']],
  ['pulsed', ['createSession', 'profile']],
  ['session', ['push', 'flush', 'set', 'write', 'read', 'reset', 'clone']],
])('a disposed %s throws DISPOSED, and may be disposed again', async (kind, methods) => {
  const handle = (await family())[kind];
  handle[Symbol.dispose]();
  handle.dispose();
  for (const method of methods) await expectError(() => handle[method](), 'DISPOSED');
});

test('children outlive their parents', async () => {
  const { model, pulsed, session } = await family();
  const expected = session.clone().push({ x });
  model.dispose();
  const late = pulsed.createSession();
  pulsed.dispose();
  await family();
  expect(session.push({ x })).toEqual(expected);
  expect(late.push({ x })).toEqual(expected);
});

test('results and sessions stay valid when another model grows the memory', () => {
  const { grown, before, after, kept } = isolated(
    async ({ loadModel }, { bytes, x }, memoryBytes) => {
      const session = (await loadModel(bytes)).pulsify().createSession();
      const kept = session.push({ x });
      const next = (copy) => {
        const into = new Float32Array(30);
        copy.write({ x });
        copy.read('y', into);
        return [into, copy.push({ x })];
      };
      const [before, size] = [next(session.clone()), memoryBytes()];
      (await loadModel(bytes)).run({ x: { ...x, dims: [1, 2, 1 << 21], data: new Float32Array(1 << 22) } });
      return { grown: memoryBytes() > size, before, after: next(session), kept: kept.y.data.length };
    },
    { bytes: filter, x },
  );
  expect([grown, kept]).toEqual([true, 27]);
  expect(after).toEqual(before);
});

test('running out of memory is a LIMIT that leaves sessions working', () => {
  const { codes, before, after, recovered } = isolated(
    async ({ loadModel }, { bytes, x }) => {
      const pulsed = (await loadModel(bytes)).pulsify();
      const session = pulsed.createSession();
      const before = session.clone().push({ x });
      const [held, codes] = [[], []];
      const exhaust = async (take) => {
        try {
          for (;;) await take();
        } catch (error) {
          codes.push(error.code ?? error.stack);
        }
      };
      const long = { ...x, dims: [1, 2, 1 << 19], data: new Float32Array(1 << 20) };
      await exhaust(async () => held[held.push(await loadModel(bytes)) - 1].run({ x: long }));
      await exhaust(async () => held[held.push(await loadModel(bytes)) - 1].run({ x }));
      await exhaust(() => held.push(pulsed.createSession()));
      const after = session.push({ x });
      for (const handle of held) handle.dispose();
      return { codes, before, after, recovered: (await loadModel(bytes)).run({ x: long }).y.dims };
    },
    { bytes: filter, x },
    ['--wasm-max-mem-pages=1024'],
  );
  expect(codes).toEqual(['LIMIT', 'LIMIT', 'LIMIT']);
  expect(after).toEqual(before);
  expect(recovered).toEqual([1, 3, 1 << 19]);
});

describe('10,000 loads reach a plateau', () => {
  const bytes = onnxModel((g) => ({ y: dense(g, g.input('x', ['T', 128]), 128, 128) }));
  const cycle = async ({ loadModel }, { bytes, dispose }, memoryBytes) => {
    const sizes = [];
    for (let count = 1; count <= 10_000; count++) {
      const model = await loadModel(bytes);
      const pulsed = model.pulsify();
      const session = pulsed.createSession();
      if (dispose) for (const handle of [model, pulsed, session]) handle.dispose();
      if (count % 1000 === 0) sizes.push(memoryBytes());
    }
    return sizes;
  };

  test('when they are disposed of', () => {
    const sizes = isolated(cycle, { bytes, dispose: true });
    expect(sizes.at(-1)).toBe(sizes[0]);
  });

  test('when they are forgotten', () => {
    // Kept, the files alone would take 650 MB.
    expect(isolated(cycle, { bytes, dispose: false }).at(-1)).toBeLessThan(200e6);
  });
});

test('a long stream keeps its memory, its frame count and its values', () => {
  const { sizes, frames, early, late } = isolated(
    async ({ loadModel }, { bytes, x }, memoryBytes) => {
      const session = (await loadModel(bytes)).pulsify().createSession();
      const result = { sizes: [], frames: 0 };
      for (let push = 0; push < 4000; push++) {
        result.late = session.push({ x }).y;
        result.frames += result.late.dims[0];
        if (push === 10) result.early = result.late;
        if (push % 1000 === 10) result.sizes.push(memoryBytes());
      }
      return result;
    },
    { bytes: recurrence, x: randomTensor([501, 1, 4]) },
  );
  expect([new Set(sizes).size, frames]).toEqual([1, 4000 * 501]);
  expect(late).toEqual(early);
});
