// Runs the generators of bench/browser/page.js in Chromium, and yields their rows here.
import { launchBrowser, projectRoot, serve } from '../../tests/support/browser.js';
import { openKit, SAMPLE } from '../../tests/web/site.js';

const imports = {
  pulsify: '/project/dist/index.js',
  'onnxruntime-web': '/project/node_modules/onnxruntime-web/dist/ort.wasm.bundle.min.mjs',
  '@litertjs/core': '/project/node_modules/@litertjs/core/dist/index.js',
  '@litertjs/wasm-utils': '/project/node_modules/@litertjs/wasm-utils/dist/index.js',
};

/** The rows of the generator `name`. The page finds the folder `weights` at /weights/. */
export async function* rowsInChromium(name, parameters, weights) {
  const browser = await launchBrowser({ microphone: SAMPLE, args: ['--js-flags=--expose-gc --expose-statistics'] });
  const server = await serve({ '/project/': projectRoot, ...(weights && { '/weights/': weights }) });
  try {
    const page = await openKit(browser, server, (page) =>
      page.addScriptTag({ type: 'importmap', content: JSON.stringify({ imports }) }),
    );
    const start = async ([name, parameters]) => (await import('/project/bench/browser/page.js'))[name](parameters);
    const rows = await page.evaluateHandle(start, [name, parameters]);
    for (let step; !(step = await rows.evaluate((rows) => rows.next())).done;) yield step.value;
  } finally {
    server.close();
    await browser.close();
  }
}
