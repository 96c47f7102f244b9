// Fuzzes an importer, and the engine behind it: node tools/fuzz.js onnx|tensorflow [libFuzzer's flags]
// The corpus grows in build/fuzz/, where findings go too. With -runs=0 it only replays the corpus under the sanitizers.
import fs from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { buildNative } from './cmake.js';
import { outputOf, root, run } from './process.js';
import { environmentWith } from './toolchain.js';

const LARGEST_SEED = 32_768;

const SEEDS = {
  onnx: () => {
    const script = 'import onnx; print(onnx.__path__[0])';
    return [
      path.join(outputOf('python', ['-c', script], { env: environmentWith('python') }), 'backend'),
      /model\.onnx$/,
    ];
  },
  tensorflow: () => [path.join(root, 'tests', 'tensorflow'), /\.pb(\.gz)?$/],
};

const [format, ...flags] = process.argv.slice(2);
if (!Object.hasOwn(SEEDS, format)) {
  console.error(`usage: npm run fuzz -- ${Object.keys(SEEDS).join('|')} [libFuzzer's flags]`);
  process.exit(2);
}

const corpus = path.join(root, 'build', 'fuzz', format);
const [folder, pattern] = SEEDS[format]();
fs.mkdirSync(corpus, { recursive: true });
for (const name of fs.readdirSync(folder, { recursive: true }).filter((name) => pattern.test(name))) {
  const file = fs.readFileSync(path.join(folder, name));
  const seed = name.endsWith('.gz') ? gunzipSync(file) : file;
  if (seed.length <= LARGEST_SEED) fs.writeFileSync(path.join(corpus, name.replaceAll(path.sep, '-')), seed);
}

const defaults = [`-max_len=${LARGEST_SEED}`, '-max_total_time=1800', '-timeout=30', `-artifact_prefix=${corpus}-`];
run(path.join(buildNative('fuzzer', ['fuzzer'], { FUZZING: 'ON' }), 'fuzzer'), [...defaults, ...flags, corpus], {
  env: environmentWith('emscripten'),
});
