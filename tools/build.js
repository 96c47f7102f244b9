// Builds the package into dist/. With --dev it is the quick loop: one unoptimised link with function names, no assets.
import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { buildWasm } from './cmake.js';
import { attempt, root, run } from './process.js';

const { dev } = parseArgs({ options: { dev: { type: 'boolean' } } }).values;
const dist = path.join(root, 'dist');

function buildEngine() {
  const [plain, relaxed] = dev ? ['dev', 'dev'] : ['simd', 'relaxed'];
  const folder = buildWasm([`pulsify-${plain}`, `pulsify-${relaxed}`]);
  const built = (variant, extension) => path.join(folder, variant, `pulsify.${extension}`);
  if (!fs.readFileSync(built(plain, 'js')).equals(fs.readFileSync(built(relaxed, 'js')))) {
    throw new Error('The two binaries share one loader, but Emscripten wrote a different one for each.');
  }
  const target = path.join(dist, 'core', 'wasm');
  fs.cpSync(built(plain, 'js'), path.join(target, 'pulsify.js'));
  fs.cpSync(built(plain, 'wasm'), path.join(target, 'pulsify.wasm'));
  fs.cpSync(built(relaxed, 'wasm'), path.join(target, 'pulsify-relaxed.wasm'));
}

function buildAssets() {
  const { scripts } = JSON.parse(fs.readFileSync(path.join(root, 'package.json'), 'utf8'));
  for (const name of Object.keys(scripts)) if (name.startsWith('build:assets:')) run('npm', ['run', '--silent', name]);
}

const tsc = path.join(root, 'node_modules', 'typescript', 'bin', 'tsc');
if (dev) {
  buildEngine();
  attempt(process.execPath, [tsc, '--noCheck']);
} else {
  for (const stale of [dist, path.join(root, 'build', 'tsconfig.tsbuildinfo')]) {
    fs.rmSync(stale, { recursive: true, force: true });
  }
  buildEngine();
  run(process.execPath, [tsc]);
  buildAssets();
}
