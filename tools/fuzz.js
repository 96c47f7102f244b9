// Fuzzes an importer, and the engine behind it: node tools/fuzz.js onnx|tensorflow [libFuzzer's flags]
// The corpus grows in build/fuzz/, where findings go too. With -runs=0 it only replays the corpus under the sanitizers.
import fs from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { conformanceFolders } from '../tests/onnx/conformance.js';
import { buildNative } from './cmake.js';
import { root, run } from './process.js';
import { environmentWith } from './toolchain.js';

const LARGEST_SEED = 32_768;

const SEEDS = {
  onnx: () => conformanceFolders().map((folder) => path.join(folder, 'model.onnx')),
  tensorflow: () => fs.globSync(path.join(root, 'tests/tensorflow/**/*.{pb,pb.gz}')),
};

const [format, ...flags] = process.argv.slice(2);
if (!Object.hasOwn(SEEDS, format)) {
  console.error(`usage: npm run fuzz -- ${Object.keys(SEEDS).join('|')} [libFuzzer's flags]`);
  process.exit(2);
}

const corpus = path.join(root, 'build', 'fuzz', format);
fs.mkdirSync(corpus, { recursive: true });
for (const [index, name] of SEEDS[format]().entries()) {
  const file = fs.readFileSync(name);
  const seed = name.endsWith('.gz') ? gunzipSync(file) : file;
  if (seed.length <= LARGEST_SEED) fs.writeFileSync(path.join(corpus, `seed-${index}`), seed);
}

const defaults = [`-max_len=${LARGEST_SEED}`, '-max_total_time=1800', '-timeout=30', `-artifact_prefix=${corpus}-`];
run(path.join(buildNative('fuzzer', ['fuzzer'], { FUZZING: 'ON' }), 'fuzzer'), [...defaults, ...flags, corpus], {
  env: environmentWith('emscripten'),
});
