// Builds the package into dist/. With --dev it is the quick loop: one unoptimised link with function names, no assets.
import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { buildWasm } from './cmake.js';
import { mergeCore } from './merge-core.js';
import { attempt, outputOf, root, run } from './process.js';
import { emscriptenEnvironment } from './toolchain.js';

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

/** The libraries whose code ends up inside dist/ ask that their notices go with it. */
function collectLicences() {
  const emscripten = outputOf('em-config', ['EMSCRIPTEN_ROOT'], { env: emscriptenEnvironment() });
  const licences = {
    Emscripten: path.join(emscripten, 'LICENSE'),
    musl: path.join(emscripten, 'system/lib/libc/musl/COPYRIGHT'),
    pbf: path.join(root, 'node_modules/pbf/LICENSE'),
    protozero: path.join(root, 'node_modules/protozero/LICENSE.md'),
  };
  const texts = Object.entries(licences).map(([name, file]) => `# ${name}\n\n${fs.readFileSync(file, 'utf8')}`);
  fs.writeFileSync(path.join(dist, 'THIRD-PARTY-LICENSES'), texts.join('\n'));
}

const tsc = path.join(root, 'node_modules', '@typescript', 'native', 'bin', 'tsc');
if (dev) {
  buildEngine();
  attempt(process.execPath, [tsc, '--noCheck']);
} else {
  for (const stale of [dist, path.join(root, 'build', 'tsconfig.tsbuildinfo')]) {
    fs.rmSync(stale, { recursive: true, force: true });
  }
  buildEngine();
  // Merging rewrites what tsc wrote, so this leaves no record for an incremental run to trust.
  run(process.execPath, [tsc, '--incremental', 'false', '--tsBuildInfoFile', 'null']);
  buildAssets();
  await mergeCore();
  collectLicences();
}
