// Bundlers copy a worklet without following its imports, so it must have none.
import { build } from 'esbuild';
import { root } from './process.js';

await build({
  absWorkingDir: root,
  entryPoints: ['dist/web/thread/main.js'],
  outfile: 'dist/web/worklet.js',
  bundle: true,
  minify: true,
  format: 'esm',
  target: 'es2022',
  logLevel: 'warning',
});
