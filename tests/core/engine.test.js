import { readFileSync } from 'node:fs';
import { isolated } from '../support/isolated.js';
import { runReference } from '../support/reference.js';
import { expectAllClose, randomTensor } from '../support/tensors.js';
import { filter } from './models.js';

const wasm = readFileSync(new URL('../../dist/core/wasm/pulsify.wasm', import.meta.url));
const job = { bytes: filter, x: randomTensor([1, 2, 37]), wasm };
const expectResult = async (result) => expectAllClose(result, await runReference(filter, { x: job.x }));

test.each([
  [true, 'pulsify-relaxed'],
  [false, 'pulsify'],
])('if relaxed SIMD validates as %s, only %s.wasm is read, and once', async (hasRelaxedSimd, name) => {
  const body = async ({ loadModel }, { bytes, x, hasRelaxedSimd }) => {
    if (!hasRelaxedSimd) WebAssembly.validate = () => false;
    const fs = process.getBuiltinModule('node:fs/promises');
    const [{ readFile }, files] = [fs, []];
    fs.readFile = (url) => files.push(url.href.split('/').pop()) && readFile(url);
    const [model] = await Promise.all([loadModel(bytes), loadModel(bytes)]);
    return { files, result: model.run({ x }) };
  };
  const { files, result } = isolated(body, { ...job, hasRelaxedSimd });
  expect(files).toEqual([`${name}.wasm`]);
  await expectResult(result);
});

test('a binary that is missing, a page or damaged is named, and the next load may succeed', async () => {
  const { errors, result } = isolated(async ({ configure, loadModel }, { bytes, x, wasm }) => {
    const errors = [];
    const foreign = new WebAssembly.Module(wasm.subarray(0, 8));
    for (const source of ['absent.wasm', Buffer.from('<!doctype html>'), wasm.subarray(0, 999), foreign]) {
      configure({ wasm: source });
      await loadModel(bytes).catch(({ code, message }) => errors.push(`${code}: ${message}`));
    }
    configure({ wasm });
    return { errors, result: (await loadModel(bytes)).run({ x }) };
  }, job);
  const patterns = [/^IO.*absent\.wasm/, /^IO.*not WebAssembly/, /^UNSUPPORTED.*compile/, /^IO.*version/];
  expect(errors).toEqual(patterns.map((pattern) => expect.stringMatching(pattern)));
  await expectResult(result);
});

test('a compiled engine needs nothing that a worklet lacks, and no generated code', async () => {
  const body = async ({ fromPortable, loadModel }, { bytes, x, wasm }) => {
    const lacking = 'TextDecoder TextEncoder fetch performance URL crypto setTimeout queueMicrotask atob'.split(' ');
    for (const name of lacking) delete globalThis[name];
    const model = fromPortable({ bytes }, new WebAssembly.Module(wasm));
    return [model.run({ x }), (await loadModel(bytes)).run({ x })];
  };
  for (const result of isolated(body, job, ['--disallow-code-generation-from-strings'])) await expectResult(result);
});
