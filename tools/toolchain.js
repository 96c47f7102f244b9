// The pinned tools. Each is installed from conda-forge when first needed, into a cache that all checkouts share.
// As a command, it runs a program from one of them: node tools/toolchain.js python python script.py
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { outputOf, run } from './process.js';

const PACKAGES = {
  emscripten: ['emscripten=4.0.9', 'cmake', 'ninja'],
  // conda-forge's Emscripten comes with Binaryen 117, which is too old to link it with optimisation.
  binaryen: ['binaryen=121'],
  cmake: ['cmake', 'ninja'],
  doctest: ['doctest=2.4.12'],
  linters: ['clang-tools=22.1', 'ruff=0.16'],
  python: ['python=3.12', 'onnx=1.21', 'onnxruntime=1.24', 'scipy'],
  tensorflow: ['python=3.12', 'tensorflow-cpu=2.19.1'],
};

const cache = path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache'), 'pulsify');

function isInstalled(prefix, packages) {
  const records = path.join(prefix, 'conda-meta');
  const installed = fs.existsSync(records) ? fs.readdirSync(records) : [];
  return packages.every((spec) => installed.some((record) => record.startsWith(spec.replace('=', '-'))));
}

/** The folder that holds a pinned tool, installed now if it has to be. */
export function install(name) {
  const prefix = path.join(cache, name);
  if (isInstalled(prefix, PACKAGES[name])) return prefix;
  const installer = ['micromamba', 'mamba', 'conda'].find((program) => outputOf(program, ['--version']));
  if (!installer) {
    console.error(
      `pulsify needs ${PACKAGES[name].join(', ')}. Install micromamba (https://mamba.readthedocs.io), mamba or ` +
        'conda, and this command will fetch the rest. To build, Emscripten 4.0.9, CMake and Ninja on PATH also do.',
    );
    process.exit(1);
  }
  console.error(`Installing ${PACKAGES[name].join(', ')} into ${prefix}`);
  fs.rmSync(prefix, { recursive: true, force: true });
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  run(installer, ['create', '--yes', '--quiet', '--prefix', prefix, ...channel, ...PACKAGES[name]], {
    stdio: ['ignore', process.stderr, process.stderr],
  });
  return prefix;
}

/** An environment in which a pinned tool's programs come first. */
export function environmentWith(name, env = process.env) {
  return { ...env, PATH: path.join(install(name), 'bin') + path.delimiter + env.PATH };
}

/** An environment with Emscripten, CMake and Ninja: those on PATH where they are suitable, else the pinned ones. */
export function emscriptenEnvironment() {
  let env = process.env;
  const patch = outputOf('emcc', ['-dumpversion'])?.match(/^4\.0\.(\d+)/)?.[1];
  if (!(patch >= 9)) {
    env = environmentWith('emscripten');
    for (const name of ['EMSDK', 'EMSDK_PYTHON', 'EM_CONFIG', 'EM_CACHE']) delete env[name];
  } else if (!outputOf('cmake', ['--version']) || !outputOf('ninja', ['--version'])) {
    env = environmentWith('cmake');
  }
  const optimiser = path.join(outputOf('em-config', ['BINARYEN_ROOT'], { env }), 'bin', 'wasm-opt');
  const binaryen = outputOf(optimiser, ['--version'])?.match(/\d+/)[0];
  return binaryen >= 121 ? env : { ...env, EM_BINARYEN_ROOT: install('binaryen') };
}

if (process.argv[1] === import.meta.filename) {
  const [name, program, ...args] = process.argv.slice(2);
  run(program, args, { env: environmentWith(name), cwd: process.cwd() });
}
