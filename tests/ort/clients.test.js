import path from 'node:path';
import { launchBrowser, projectRoot } from '../support/browser.js';
import { openVadWeb, runVadNode, SPEECH } from './clients.js';

test('vad-node finds the same speech by the alias as on onnxruntime', () => {
  const { segments } = runVadNode(path.join(projectRoot, 'node_modules', 'onnxruntime-web'));
  expect(segments).not.toEqual([]);
  expect(runVadNode(path.join(projectRoot, 'tests', 'ort', 'alias')).segments).toEqual(segments);
});

describe('vad-web, in Chromium', () => {
  let browser, ours;

  beforeAll(async () => {
    browser = await launchBrowser({ microphone: SPEECH });
    ours = await openVadWeb(browser, { aliased: true });
  });

  afterAll(async () => {
    await ours?.close();
    await browser?.close();
  });

  test('finds the same speech by the alias as on onnxruntime, and fetches one binary', async () => {
    const peer = await openVadWeb(browser, { aliased: false });
    const { segments } = await peer.findSpeech().finally(peer.close);
    expect(segments).not.toEqual([]);
    expect((await ours.findSpeech()).segments).toEqual(segments);
    const binaries = ours.downloads.filter((url) => url.endsWith('.wasm'));
    expect(binaries).toEqual([expect.stringContaining('pulsify')]);
  });

  test.each(['legacy', 'v5'])('hears speech in the microphone with its %s model', async (model) => {
    const listen = (model) =>
      new Promise((resolve, reject) => {
        const listening = window.vad.MicVAD.new({
          model,
          baseAssetPath: '/vad/',
          onnxWASMBasePath: '/ort/',
          onSpeechRealStart: async () => resolve(await (await listening).destroy().then(() => 'speech')),
        });
        listening.then((microphone) => microphone.start()).catch(reject);
      });
    expect(await ours.page.evaluate(listen, model)).toBe('speech');
    expect(ours.page.errors).toEqual([]);
  });
});
