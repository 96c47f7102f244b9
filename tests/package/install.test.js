// The package as a user gets it: installed into an empty folder.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { projectRoot } from '../support/browser.js';
import { pack } from './pack.js';

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'pulsify-package-'));
const sample = path.join(projectRoot, 'assets', 'sample.wav');
const userEnvironment = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_(?!config_registry)|INIT_CWD)/.test(name)),
);

function run(cwd, program, args, env = userEnvironment) {
  const { status, stdout, stderr } = spawnSync(program, args, { cwd, env, encoding: 'utf8' });
  if (status !== 0) throw new Error(`${program} ${args.join(' ')} ended with ${status}:\n${stdout}${stderr}`);
  return stdout;
}

function install(name, ...args) {
  const folder = path.join(scratch, name);
  fs.mkdirSync(folder);
  fs.writeFileSync(path.join(folder, 'package.json'), '{ "private": true }');
  run(folder, 'npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', ...args]);
  return folder;
}

/** Node, with no other program in reach. */
const node = (folder, ...args) => run(folder, process.execPath, args, { PATH: '' });
const tool = (folder, name, ...args) => run(folder, path.join(projectRoot, 'node_modules', '.bin', name), args);

function expectDenoises(folder) {
  node(folder, 'node_modules/.bin/pulsify', 'run', 'denoise', sample, '-o', 'clean.wav');
  const [clean, noisy] = [path.join(folder, 'clean.wav'), sample].map((file) => fs.readFileSync(file));
  expect(clean.toString('latin1', 0, 4)).toBe('RIFF');
  expect(clean.length).toBeGreaterThanOrEqual(noisy.length - 100);
  expect(clean.equals(noisy)).toBe(false);
}

afterAll(() => fs.rmSync(scratch, { recursive: true }));

describe('from the tarball, with no scripts', () => {
  let tarball, folder;

  beforeAll(() => {
    tarball = pack(scratch);
    folder = install('tarball', '--ignore-scripts', tarball);
  }, 180_000);

  test('the command denoises a file', () => expectDenoises(folder));

  test('require streams audio, and the script ends by itself', () => {
    const script = `
      const { PulsifyError } = require('pulsify');
      require('pulsify/recipes').loadRecipe('denoise').then((model) => {
        const session = model.pulsify().createSession();
        console.log(PulsifyError.name, session.push(new Float32Array(999)).enhanced.dims[1] + session.flush().enhanced.dims[1]);
      });`;
    expect(node(folder, '--eval', script)).toBe('PulsifyError 999\n');
  });

  test.each(['pulsify/web', 'pulsify/node', 'pulsify/ort', 'pulsify/ort/wasm'])('%s loads on a server', (name) => {
    expect(Number(node(folder, '--print', `Object.keys(require('${name}')).length`))).toBeGreaterThan(0);
  });

  test('a strict TypeScript program compiles against it', () => {
    fs.writeFileSync(
      path.join(folder, 'main.mts'),
      `import { loadModel, type Tensor } from 'pulsify';
       import { loadRecipe } from 'pulsify/recipes';
       import { InferenceSession } from 'pulsify/ort';
       import { listen } from 'pulsify/web';
       using model = await loadModel('model.onnx');
       const options: InferenceSession.SessionOptions = {};
       const session: InferenceSession = await InferenceSession.create('model.onnx', options);
       const result: Tensor = model.pulsify().createSession().flush()[session.outputNames[0]];
       // @ts-expect-error A recipe's name is checked.
       console.log(result, listen, await loadRecipe('no such recipe'));`,
    );
    expect(tool(folder, 'tsc', '--strict', '--noEmit', '--module', 'nodenext', '--target', 'es2022', 'main.mts')).toBe(
      '',
    );
  });

  test.each(['pulsify.wasm', 'pulsify-relaxed.wasm'])('%s is at most 370 KB gzipped', (name) => {
    const binary = fs.readFileSync(node(folder, '--print', `require.resolve('pulsify/${name}')`).trim());
    expect(gzipSync(binary, { level: 9 }).length).toBeLessThanOrEqual(370_000);
  });

  test('publint passes', () => expect(tool(scratch, 'publint', '--strict', tarball)).not.toMatch(/Errors|Warnings/));

  test('arethetypeswrong passes', () => {
    const binaries = ['--exclude-entrypoints', 'pulsify.wasm', 'pulsify-relaxed.wasm'];
    expect(tool(scratch, 'attw', tarball, '--profile', 'esm-only', ...binaries)).toContain('pulsify/node');
  });
});

// This builds the last commit from nothing, which takes minutes, so CI asks for it and `npm test` does not.
(process.env.PULSIFY_TEST_GIT ? test : test.skip)(
  'from a git URL, the command denoises a file',
  () => expectDenoises(install('git', `git+${pathToFileURL(projectRoot)}`)),
  900_000,
);
