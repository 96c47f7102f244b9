// The built demo, used as a visitor would, under a sub-path and a strict content security policy.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { readAudio } from 'pulsify/node';
import { launchBrowser, openPage, projectRoot, serve } from '../support/browser.js';
import { codec, unstreamable } from '../web/models.js';
import { SAMPLE, STRICT } from '../web/site.js';

const models = process.env.PULSIFY_MODELS;
const answer = (body) => (_, response) => response.end(body);
let browser, server, page;

beforeAll(async () => {
  const routes = {
    '/demo/': path.join(projectRoot, 'dist', 'demo'),
    '/demo/weights.json': answer(JSON.stringify({ models: 'models/' })),
    '/demo/no-weights.json': answer(JSON.stringify({ models: 'nowhere/' })),
    ...(models && { '/demo/models/': models }),
  };
  [browser, server] = await Promise.all([launchBrowser({ microphone: SAMPLE }), serve(routes, { headers: STRICT })]);
});
afterEach(async () => {
  await page.close();
  expect(page.errors).toEqual([]);
});
afterAll(async () => {
  server.close();
  await browser.close();
});

const shows = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const menuNames = (hasText) => page.locator('#model :checked', { hasText }).waitFor({ state: 'attached' });
const press = (name) => page.getByRole('button', { name }).click();

async function visit(query = '', options = {}) {
  page = await openPage(browser, `${server.url}demo/${query}`, options);
  await shows('#push', 'µs');
}

async function play() {
  await press(/^Play$/);
  await shows('#overruns', /\d/);
}

function drop(name, bytes) {
  return page.evaluate(
    ([name, bytes]) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([bytes], name));
      document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }));
    },
    [name, new Uint8Array(bytes)],
  );
}

/** The mean of a lane's red, green and blue, from 0 to 255. */
function brightness(lane) {
  return page.locator(`${lane} canvas`).evaluate((canvas) => {
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
    copy.drawImage(canvas, 0, 0);
    const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
    return data.reduce((sum, value, i) => (i % 4 < 3 ? sum + value : sum), 0) / (0.75 * data.length);
  });
}

async function isLit(lane, least) {
  while ((await brightness(lane)) <= least) await page.waitForTimeout(100);
}

test('opens on the clip before and after, with less noise after', async () => {
  await visit();
  await isLit('#before', 50);
  await isLit('#after', 15);
  expect(await brightness('#after')).toBeLessThan(0.8 * (await brightness('#before')));
  expect(await page.locator('#latency').textContent()).toMatch(/^[\d.]+ ms$/);
});

test('plays, compares and stops from the keyboard, and records a WAV file', async () => {
  await visit();
  await page.keyboard.press('Space');
  await shows('#overruns', /\d/);
  await page.keyboard.press('a');
  expect(await page.getByRole('radio', { name: 'Before' }).isChecked()).toBe(true);
  await press('Record');
  await shows('#record', /[1-9] s/);
  await page.locator('h1').click();
  await page.keyboard.press('Space');
  await shows('#play', 'Play');
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('link', { name: 'Download' }).click(),
  ]);
  const { sampleRate, channels } = await readAudio(await download.path());
  expect(channels[0].length).toBeGreaterThanOrEqual(sampleRate);
  expect(channels[0].some((sample) => Math.abs(sample) > 0.02)).toBe(true);
});

test('starts the microphone muted, and releases it on stop', async () => {
  await visit();
  await page.evaluate(() => {
    const grant = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    navigator.mediaDevices.getUserMedia = async (constraints) => (globalThis.stream = await grant(constraints));
  });
  await page.getByText('Microphone').click();
  await shows('#overruns', /\d/);
  await isLit('#before', 3);
  expect(await page.getByRole('switch').isChecked()).toBe(false);
  await press('Stop');
  expect(await page.evaluate(() => globalThis.stream.active)).toBe(false);
});

test('plays a dropped recording, and says so of a file that is none', async () => {
  await visit();
  await drop('notes.wav', Buffer.from('not audio'));
  await shows('#problem', 'notes.wav is not audio');
  await shows('#play', 'Play');
  await drop('voice.wav', fs.readFileSync(SAMPLE));
  await shows('#overruns', /\d/);
  await isLit('#before', 3);
  expect(await page.getByRole('radio', { name: 'voice.wav' }).isChecked()).toBe(true);
  expect(await page.locator('#problem').textContent()).toBe('');
});

test('describes a dropped model, asks for its rate, and plays it', async () => {
  await visit();
  await drop('codec.onnx', codec(160));
  await shows('#facts', /peak.*1 per 160/);
  await page.getByLabel('sample rate').fill('16000');
  await page.keyboard.press('Enter');
  await shows('#overruns', /\d/);
  await isLit('#outputs', 0);
  await menuNames('codec.onnx');
});

test('names the node that stops a model from streaming, as text, and plays on', async () => {
  await visit();
  await play();
  await drop('<b>mine</b>.onnx', unstreamable('<img src=x>'));
  await shows('#facts li', '<img src=x> (ReduceMean)');
  expect(await page.locator('#model-name').textContent()).toBe('<b>mine</b>.onnx');
  await drop('page.onnx', Buffer.from('<!doctype html><html></html>'));
  await shows('#problem', 'HTML');
  expect([await page.locator('#model').inputValue(), await page.locator('#play').textContent()]).toEqual([
    'denoise',
    'Stop',
  ]);
});

test('`pulsify play` opens the page with its model in it', async () => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'pulsify-'));
  fs.writeFileSync(path.join(folder, 'mine.onnx'), codec(80));
  const command = [path.join(projectRoot, 'dist', 'cli', 'main.js'), 'play', 'mine.onnx', '--rate', '8000'];
  const child = spawn(process.execPath, command, { cwd: folder });
  try {
    page = await openPage(browser, /http\S+/.exec(await once(child.stdout, 'data'))[0]);
    await shows('#facts', 'Runs at 8 kHz');
    await play();
    await menuNames('mine.onnx');
  } finally {
    child.kill();
    fs.rmSync(folder, { recursive: true });
  }
});

test('keeps the built-in model when a download fails', async () => {
  await visit('?play=no-weights.json');
  await page.getByLabel('Model', { exact: true }).selectOption('gtcrn');
  await shows('#problem', 'nowhere/');
  await menuNames('Built-in');
  page.errors = page.errors.filter((error) => !error.includes('404'));
});

test('fits the width of a phone', async () => {
  await visit('', { viewport: { width: 320, height: 640 } });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(320);
});

(models ? test : test.skip)('changes recipe while playing, and adds speech and pitch', async () => {
  await visit('?play=weights.json');
  await play();
  await page.getByLabel('Model', { exact: true }).selectOption('gtcrn');
  await shows('#model-name', 'GTCRN');
  await press('Add Silero VAD');
  await press('Add SwiftF0');
  await shows('#speech output', /(9\d|100)%/);
  await shows('#pitch output', /\d+ Hz/);
  expect(await page.locator('#problem').textContent()).toBe('');
});
