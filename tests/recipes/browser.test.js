import { createHash } from 'node:crypto';
import { launchBrowser, openPage, projectRoot, serve } from '../support/browser.js';

const CONTENT = 'weights';
let browser, server;
const requests = [];

beforeAll(async () => {
  const answer = (request, response) => {
    requests.push(request.originalUrl);
    response.setHeader('cache-control', 'no-store').end(request.url.includes('good') ? CONTENT : 'rubbish');
  };
  [browser, server] = await Promise.all([launchBrowser(), serve({ '/project/': projectRoot, '/models/': answer })]);
});
afterAll(async () => {
  await browser?.close();
  server?.close();
});

test('a browser caches weights across page loads, and only those that pass', async () => {
  const page = await openPage(browser, server.url);
  const sha256 = createHash('sha256').update(CONTENT).digest('hex');
  const file = { path: 'made-up.onnx', url: `${server.url}maker/made-up.onnx`, size: CONTENT.length, sha256 };
  const load = async (models) => {
    await page.reload();
    await page.addScriptTag({ type: 'importmap', content: '{"imports":{"pbf":"/project/node_modules/pbf/index.js"}}' });
    return page.evaluate(
      async ({ file, models }) => {
        const { fetchWeights, recipes } = await import('/project/dist/recipes/index.js');
        recipes.gtcrn.files = [file];
        const toText = (weights) => new TextDecoder().decode(weights.get(file.path));
        return fetchWeights('gtcrn', { models }).then(toText, (error) => error.message);
      },
      { file, models },
    );
  };
  expect(await load('/models/bad')).toMatch(/models\/bad\/made-up\.onnx is not the file/);
  expect([await load('models/good'), await load('models/good')]).toEqual([CONTENT, CONTENT]);
  expect(requests).toEqual(['/models/bad/made-up.onnx', '/models/good/made-up.onnx']);
});
