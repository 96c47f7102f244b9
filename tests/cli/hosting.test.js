import { readFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { COMMAND, filterModel, models, pulsify, startServer, testWithWeights, useFolder } from '../node/support.js';

const at = useFolder();

describe('play', () => {
  test('serves the page and the model, and to no other site', async () => {
    const { url, stop } = await startServer([
      COMMAND,
      'play',
      at.write('my filter.onnx', filterModel),
      '--rate',
      '8000',
      '--axis',
      'x=2',
    ]);
    try {
      expect(await (await fetch(url)).text()).toMatch(/<html/);
      const play = await (await fetch(new URL(new URL(url).searchParams.get('play'), url))).json();
      expect(play).toMatchObject({ name: 'my filter.onnx', sampleRate: 8000, options: { axis: { x: 2 } } });
      expect(Buffer.from(await (await fetch(new URL(play.model, url))).arrayBuffer())).toEqual(
        Buffer.from(filterModel),
      );
      const response = await new Promise((resolve) => get(url, { headers: { host: 'other.test' } }, resolve));
      expect(response.resume().statusCode).toBe(403);
    } finally {
      stop();
    }
  });
});

describe('fetch', () => {
  testWithWeights('saves weights in a folder that then serves as --models', async () => {
    await pulsify(['fetch', 'dtln', '--models', models, '-o', at('weights')]);
    expect(at.list('weights')).toEqual(['dtln/model_1.onnx', 'dtln/model_2.onnx']);
    for (const path of at.list('weights'))
      expect(readFileSync(at(`weights/${path}`)).equals(readFileSync(join(models, path)))).toBe(true);
  });

  test('saves nothing of weights that are wrong', async () => {
    at.write('mirror/dtln/model_1.onnx', 'cut');
    const { status, stderr } = await pulsify(['fetch', 'dtln', '--models', at('mirror'), '-o', at('weights')]);
    expect([status, stderr, at.list()]).toEqual([
      1,
      expect.stringContaining('model_1.onnx'),
      ['mirror/dtln/model_1.onnx'],
    ]);
  });

  test('says that the built-in model needs no download', async () => {
    expect(await pulsify(['fetch', 'denoise', '-o', at()])).toMatchObject({
      status: 0,
      stderr: expect.stringContaining('built in'),
    });
  });
});
