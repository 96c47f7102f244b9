import fs from 'node:fs';
import path from 'node:path';
import { root, run } from './process.js';
import { emscriptenEnvironment, environmentWith } from './toolchain.js';

/** Configures a folder under build/ where needed, builds targets in it, and returns the folder. */
function build(name, configure, { targets, definitions = {}, env }) {
  const folder = path.join(root, 'build', name);
  const [program, ...args] = [
    ...configure,
    ...['-G', 'Ninja', '-S', root, '-B', folder, '--log-level=WARNING'],
    ...Object.entries(definitions).map(([key, value]) => `-D${key}=${value}`),
  ];
  const cacheFile = path.join(folder, 'CMakeCache.txt');
  const isSet = ([key, value]) => new RegExp(`^${key}:\\w+=(.*)$`, 'm').exec(fs.readFileSync(cacheFile))?.[1] === value;
  if (!fs.existsSync(path.join(folder, 'build.ninja')) || !Object.entries(definitions).every(isSet)) {
    run(program, args, { env });
  }
  run('cmake', ['--build', folder, '--target', ...targets], { env });
  return folder;
}

/** Builds CMake targets with Emscripten. */
export function buildWasm(targets, definitions) {
  return build('wasm', ['emcmake', 'cmake'], { targets, definitions, env: emscriptenEnvironment() });
}

/** Builds CMake targets in build/NAME for this computer, with sanitizers and the pinned Emscripten's Clang. */
export function buildNative(name, targets, definitions) {
  const configure = ['cmake', '-DCMAKE_CXX_COMPILER=clang++'];
  return build(name, configure, { targets, definitions, env: environmentWith('emscripten') });
}
