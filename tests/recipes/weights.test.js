import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fetchWeights, recipeNames, recipes } from 'pulsify/recipes';
import { failure } from '../pipeline/support.js';
import { serve } from '../support/browser.js';

// Two made-up files take the place of a recipe's own, so that downloads are tested without real weights.
const CONTENT = { 'a.onnx': Buffer.alloc(300_000, 'first'), 'b.onnx': Buffer.alloc(200_000, 'second') };
const real = recipes.dtln.files;
let server, folder, cache, requests, answerSecond;

beforeAll(async () => {
  server = await serve({
    '/': (request, response) => {
      const name = path.basename(request.url);
      requests.push(name);
      if (name === 'b.onnx' && answerSecond) answerSecond(response);
      else response.end(CONTENT[name]);
    },
  });
});
afterAll(() => server.close());

beforeEach(() => {
  folder = fs.mkdtempSync(path.join(os.tmpdir(), 'pulsify-weights-'));
  cache = process.env.PULSIFY_WEIGHTS_CACHE = path.join(folder, 'cache');
  [requests, answerSecond] = [[], undefined];
  recipes.dtln.files = Object.entries(CONTENT).map(([name, bytes]) => ({
    path: `dtln/${name}`,
    url: new URL(`maker/${name}`, server.url).href,
    sha256: createHash('sha256').update(bytes).digest('hex'),
    size: bytes.length,
  }));
});
afterEach(() => {
  recipes.dtln.files = real;
  fs.rmSync(folder, { recursive: true });
});

const cached = () => (fs.existsSync(cache) ? fs.readdirSync(cache) : []);

async function expectContent(options) {
  const weights = await fetchWeights('dtln', options);
  expect([...weights.keys()]).toEqual(['dtln/a.onnx', 'dtln/b.onnx']);
  expect([...weights].map(([name, bytes]) => CONTENT[path.basename(name)].equals(bytes))).toEqual([true, true]);
}

test('every URL is pinned to a commit', () => {
  recipes.dtln.files = real;
  for (const { url } of recipeNames.flatMap((name) => recipes[name].files))
    expect(url).toMatch(/^https:.*\/[0-9a-f]{40}\//);
});

test('downloads once, with progress over all the files', async () => {
  const progress = [];
  await expectContent({ onProgress: (...counts) => progress.push(counts) });
  expect(progress).toEqual(progress.toSorted(([a], [b]) => a - b));
  expect(progress.at(-1)).toEqual([500_000, 500_000]);
  await expectContent();
  expect(requests).toEqual(['a.onnx', 'b.onnx']);
});

test.each(['mine', 'mine/'])("takes the base URL '%s' in place of the makers'", async (base) => {
  answerSecond = (response) => response.end(response.req.originalUrl === '/mine/dtln/b.onnx' ? CONTENT['b.onnx'] : '');
  await expectContent({ models: new URL(base, server.url).href });
});

test('reads a folder, checks it, and does not copy it', async () => {
  const models = path.join(folder, 'my #1 modèls');
  fs.mkdirSync(path.join(models, 'dtln'), { recursive: true });
  await expect(fetchWeights('dtln', { models })).rejects.toEqual(failure('IO', /my #1 modèls.dtln.a\.onnx/));
  for (const [name, bytes] of Object.entries(CONTENT)) fs.writeFileSync(path.join(models, 'dtln', name), bytes);
  await expectContent({ models });
  expect([requests, cached()]).toEqual([[], []]);
  fs.writeFileSync(path.join(models, 'dtln', 'b.onnx'), Buffer.alloc(200_000));
  await expect(fetchWeights('dtln', { models })).rejects.toEqual(failure('IO', /b\.onnx.*SHA-256/));
});

test.each([
  ['missing', /404/, (response) => response.writeHead(404).end()],
  ['a web page', /15 bytes of 200000/, (response) => response.end('<!doctype html>')],
  ['another file', /SHA-256/, (response) => response.end(Buffer.alloc(200_000))],
  ['endless', /longer than/, (response) => response.write(Buffer.alloc(400_000))],
  [
    'cut off',
    /Cannot read/,
    (response) => response.writeHead(200, { 'content-length': 200_000 }).write('sec', () => response.destroy()),
  ],
])('a download that is %s names its URL and leaves nothing', async (_, reason, answer) => {
  answerSecond = answer;
  const error = await fetchWeights('dtln').catch((thrown) => thrown);
  expect(error).toEqual(failure('IO', reason));
  expect(error.message).toContain(recipes.dtln.files[1].url);
  expect(cached()).toEqual([]);
  answerSecond = undefined;
  await expectContent();
});

test('an abort stops the download and leaves nothing', async () => {
  const controller = new AbortController();
  answerSecond = (response) => response.write('sec');
  const onProgress = (loaded) => loaded > 300_000 && controller.abort();
  await expect(fetchWeights('dtln', { signal: controller.signal, onProgress })).rejects.toHaveProperty(
    'name',
    'AbortError',
  );
  expect(cached()).toEqual([]);
});

test('a damaged copy in the cache is replaced', async () => {
  await expectContent();
  fs.writeFileSync(path.join(cache, recipes.dtln.files[0].sha256), 'damaged');
  await expectContent();
  await expectContent();
  expect(requests).toEqual(['a.onnx', 'b.onnx', 'a.onnx']);
});

test('a cache that cannot be written is done without', async () => {
  fs.writeFileSync(cache, 'a file in the way');
  await expectContent();
});
