// Makes dist/ load in a browser as it is, with no bundler and no import map.
import fs from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import { root } from './process.js';

const common = { absWorkingDir: root, bundle: true, format: 'esm', target: 'es2022', logLevel: 'warning' };

// Bundlers copy a worklet without following its imports, so it must have none.
await build({ ...common, entryPoints: ['dist/web/thread/main.js'], outfile: 'dist/web/worklet.js', minify: true });

// A browser cannot resolve a package's name, so the one library that it needs goes into the file that imports it.
const licence = fs.readFileSync(path.join(root, 'node_modules', 'pbf', 'LICENSE'), 'utf8');
await build({
  ...common,
  entryPoints: ['js/pipeline/onnx.ts'],
  outfile: 'dist/pipeline/onnx.js',
  external: ['../core/*'],
  banner: { js: `/*! Includes pbf.\n\n${licence}*/` },
});
