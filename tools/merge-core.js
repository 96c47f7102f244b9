// Node takes about a millisecond to load each module, which for `import 'pulsify'` would be a third of the time to a
// first result. So everything behind dist/index.js is merged into one file. Each module stays as a file that re-exports
// its part, which lets the other entry points share the one engine and the one PulsifyError.
// The libraries go in too, so a browser loads dist/index.js with no bundler and no import map.
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { root } from './process.js';

/** It lies where js/core/binary.ts does, as that finds the binaries from its own URL. The loader stays beside them. */
const MERGED = 'dist/core/merged.js';
const OPTIONS = { absWorkingDir: root, bundle: true, format: 'esm', outfile: MERGED, external: ['./wasm/pulsify.js'] };

export async function mergeCore() {
  const { metafile } = await build({ ...OPTIONS, entryPoints: ['dist/index.js'], metafile: true, write: false });
  const files = Object.keys(metafile.inputs).filter((file) => file.startsWith('dist/'));
  const modules = await Promise.all(
    files.map(async (file) => ({ file, names: Object.keys(await import(pathToFileURL(path.join(root, file)))) })),
  );
  const exportLine = (names, rename, from) => `export { ${names.map(rename).join(', ')} } from './${from}';\n`;

  const lines = modules.map(({ file, names }, i) => exportLine(names, (name) => `${name} as ${name}$${i}`, file));
  await build({ ...OPTIONS, stdin: { contents: lines.join(''), resolveDir: root } });
  for (const [i, { file, names }] of modules.entries()) {
    const from = path.posix.relative(path.posix.dirname(file), MERGED);
    fs.writeFileSync(
      path.join(root, file),
      exportLine(names, (name) => `${name}$${i} as ${name}`, from),
    );
  }
}
