// Two published programs that were written for onnxruntime, set up as their users would, with and without the alias.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { openPage, projectRoot, serve } from '../support/browser.js';

const installed = (name) => path.join(projectRoot, 'node_modules', name);
export const SPEECH = path.join(projectRoot, 'assets', 'sample.wav');

/** A project in a temporary folder. `copies` are its own packages, which see `links` under those names. */
function createProject(copies, links, files) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'pulsify-client-')));
  for (const name of copies) fs.cpSync(installed(name), path.join(folder, 'node_modules', name), { recursive: true });
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, path.join(folder, 'node_modules', name));
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(folder, name), text);
  return folder;
}

/** Finds the speech in `audio` twice, the second time warm. It runs in the client's process or page. */
async function findSpeech(create, audio) {
  const result = {};
  for (const phase of ['coldMs', 'warmMs']) {
    const start = performance.now();
    result.vad ??= await create();
    result.segments = [];
    for await (const { start, end } of result.vad.run(audio, 16000)) result.segments.push([start, end]);
    result[phase] = performance.now() - start;
    result.first ??= result.segments;
  }
  return { segments: result.first, coldMs: result.coldMs, warmMs: result.warmMs };
}

/** Runs @ricky0123/vad-node, with the package in the folder `runtime` as its onnxruntime-node. */
export function runVadNode(runtime) {
  const main = `
    const { readAudio } = await import('pulsify/node');
    const audio = (await readAudio(${JSON.stringify(SPEECH)})).channels[0];
    const create = async () => (await import('@ricky0123/vad-node')).default.NonRealTimeVAD.new();
    console.log(JSON.stringify(await (${findSpeech})(create, audio)));`;
  const links = { pulsify: projectRoot, 'onnxruntime-node': runtime };
  const folder = createProject(['@ricky0123/vad-node'], links, { 'main.mjs': main });
  try {
    const output = execFileSync(process.execPath, ['main.mjs'], { cwd: folder, encoding: 'utf8', stdio: 'pipe' });
    return JSON.parse(output.trim().split('\n').at(-1));
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

/** Bundles @ricky0123/vad-web with Vite and opens it, as `window.vad`. `downloads` has the URLs of its code. */
export async function openVadWeb(browser, { aliased }) {
  const config = { logLevel: 'error', resolve: { alias: aliased ? { 'onnxruntime-web': 'pulsify/ort' } : {} } };
  const links = aliased ? { pulsify: projectRoot } : { 'onnxruntime-web': installed('onnxruntime-web') };
  const folder = createProject(['@ricky0123/vad-web'], links, {
    'index.html': '<script type="module" src="main.js"></script>',
    'main.js': "import * as vad from '@ricky0123/vad-web'; window.vad = vad;",
    'vite.config.mjs': `export default ${JSON.stringify(config)}`,
  });
  execFileSync(process.execPath, [installed('vite/bin/vite.js'), 'build'], { cwd: folder });

  const server = await serve({
    '/': path.join(folder, 'dist'),
    '/vad/': installed('@ricky0123/vad-web/dist'),
    '/ort/': installed('onnxruntime-web/dist'),
    '/audio/': path.dirname(SPEECH),
  });
  const page = await openPage(browser, 'about:blank');
  const downloads = [];
  page.on('response', (response) => /\.(m?js|wasm)$/.test(response.url()) && downloads.push(response.url()));
  await page.goto(server.url);
  return {
    page,
    downloads,
    findSpeech: () =>
      page.evaluate(`(async () => {
        const file = await (await fetch('/audio/${path.basename(SPEECH)}')).arrayBuffer();
        const audio = (await new OfflineAudioContext(1, 1, 16000).decodeAudioData(file)).getChannelData(0);
        const ortConfig = (ort) => Object.assign(ort.env.wasm, { wasmPaths: '/ort/', numThreads: 1 });
        const create = () => vad.NonRealTimeVAD.new({ modelURL: '/vad/silero_vad_legacy.onnx', ortConfig });
        return (${findSpeech})(create, audio);
      })()`),
    async close() {
      await page.close();
      server.close();
      fs.rmSync(folder, { recursive: true });
    },
  };
}
