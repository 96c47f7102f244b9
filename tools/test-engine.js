// Builds and runs the C++ tests. Arguments other than these go to doctest.
//   (default)   as wasm, with both sets of kernels
//   --dev       as wasm, with the plain SIMD kernels only
//   --native    on this computer, under AddressSanitizer and UBSan
import path from 'node:path';
import { buildNative, buildWasm } from './cmake.js';
import { run } from './process.js';
import { install } from './toolchain.js';

const flags = process.argv.slice(2);
const rest = flags.filter((flag) => flag !== '--dev' && flag !== '--native');
const definitions = { DOCTEST_INCLUDE_DIR: path.join(install('doctest'), 'include') };

if (flags.includes('--native')) {
  run(path.join(buildNative('sanitizers', ['tests-simd'], definitions), 'tests-simd'), rest);
} else {
  const targets = flags.includes('--dev') ? ['tests-simd'] : ['tests-simd', 'tests-relaxed'];
  const folder = buildWasm(targets, definitions);
  for (const target of targets) run(process.execPath, [path.join(folder, `${target}.cjs`), ...rest]);
}
