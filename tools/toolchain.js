// The pinned tools. Each is installed when first needed, into a cache that all checkouts share.
// As a command, it runs a program from one of them: node tools/toolchain.js python python script.py
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { outputOf, root, run } from './process.js';

const PYTHON = [`python=${fs.readFileSync(path.join(root, '.python-version'), 'utf8').trim()}`, 'pip'];
const CMAKE = ['cmake=4.4', 'ninja'];

/** Programs come from conda-forge, and Python's libraries from PyPI. */
const TOOLS = {
  emscripten: { conda: ['emscripten=4.0.9', ...CMAKE] },
  // conda-forge's Emscripten comes with Binaryen 117, which is too old to link it with optimisation.
  binaryen: { conda: ['binaryen=121'] },
  cmake: { conda: CMAKE },
  doctest: { conda: ['doctest=2.5.2'] },
  linters: { conda: ['clang-tools=22.1', ...PYTHON], pip: ['ruff==0.17.8'] },
  python: { conda: PYTHON, pip: ['onnx==1.24.0', 'onnxruntime==1.32.0', 'scipy==1.18.1'] },
  // Only for its data: later releases have no conformance cases for opset 6.
  'old-onnx': { conda: PYTHON, pip: ['--no-deps', 'onnx==1.21.0'] },
  // This TensorFlow cannot be imported beside NumPy 2.6.
  tensorflow: { conda: PYTHON, pip: ['tensorflow-cpu==2.22.1', 'numpy<2.6'] },
};

const cache = path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache'), 'pulsify');

/** The folder that holds a pinned tool, installed now if it has to be. */
export function install(name) {
  const { conda, pip = [] } = TOOLS[name];
  const prefix = path.join(cache, name);
  const [record, packages] = [path.join(prefix, 'installed.txt'), [...conda, ...pip].join(' ')];
  if (fs.existsSync(record) && fs.readFileSync(record, 'utf8') === packages) return prefix;
  const installer = ['micromamba', 'mamba', 'conda'].find((program) => outputOf(program, ['--version']));
  if (!installer) {
    console.error(
      `pulsify needs ${packages}. Install micromamba (https://mamba.readthedocs.io), mamba or conda, and this ` +
        'command will fetch the rest. To build, Emscripten 4.0.9, CMake 4.4 and Ninja on PATH also do.',
    );
    process.exit(1);
  }
  console.error(`Installing ${packages} into ${prefix}`);
  fs.rmSync(prefix, { recursive: true, force: true });
  const options = { stdio: ['ignore', process.stderr, process.stderr] };
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  run(installer, ['create', '--yes', '--quiet', '--prefix', prefix, ...channel, ...conda], options);
  if (pip.length > 0)
    run(path.join(prefix, 'bin', 'pip'), ['install', '--quiet', '--root-user-action=ignore', ...pip], options);
  fs.writeFileSync(record, packages);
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

if (import.meta.main) {
  const [name, program, ...args] = process.argv.slice(2);
  run(program, args, { env: environmentWith(name), cwd: process.cwd() });
}
