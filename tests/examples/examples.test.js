import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { encodePcm, pipeline } from 'pulsify';
import { readAudio } from 'pulsify/node';
import { WebSocket } from 'ws';
import {
  chunked,
  fixture,
  inProject,
  models,
  runNode,
  startServer,
  testWithWeights,
  useFolder,
} from '../node/support.js';
import { tensor } from '../support/tensors.js';

const at = useFolder();

test('the batch script denoises a folder, resumes, and exits by itself', async () => {
  for (const name of ['s16.flac', 'opus.ogg']) at.write(`in/${name}`, readFileSync(fixture(name)));
  const run = () => runNode([inProject('examples/batch.js'), at('in'), at('out')]);
  expect(await run()).toMatchObject({ status: 0, stdout: '2 written, 0 done before, 0 failed\n' });
  expect(await run()).toMatchObject({ status: 0, stdout: '0 written, 2 done before, 0 failed\n' });
  expect((await readAudio(at('out/opus.wav'))).channels[1]).toHaveLength(24000);
});

async function call(url, samples) {
  const socket = new WebSocket(url);
  const events = [];
  socket.on('message', (message) => events.push(JSON.parse(message)));
  await once(socket, 'open');
  for await (const packet of chunked(encodePcm(samples, 'mulaw'), 160)) socket.send(packet);
  socket.send('end');
  await once(socket, 'close');
  return events;
}

testWithWeights('the server finds the speech in each of many calls at once', async () => {
  const {
    sampleRate,
    channels: [wide],
  } = await readAudio(inProject('tests/recipes/fixtures/speech.wav'));
  const resampler = await pipeline((p) => ({ narrow: p.resample(p.input('audio'), { from: sampleRate, to: 8000 }) }));
  const speech = resampler.run({ audio: tensor([1, wide.length], wide) }).narrow.data;
  const { url, stop } = await startServer([inProject('examples/speech-server.js'), '0', models]);
  try {
    const delays = Array.from({ length: 12 }, (_, index) => 1 + index / 2);
    const calls = delays.map((delay) => call(url, Float32Array.from([...new Float32Array(delay * 8000), ...speech])));
    const [silent, ...spoken] = await Promise.all([call(url, new Float32Array(16000)), ...calls]);
    expect(silent).toEqual([]);
    spoken.forEach((events, index) => {
      expect(events.map(({ type }) => type).join(' ')).toMatch(/^start end( start end)*$/);
      expect(Math.abs(events[0].start - delays[index] - (spoken[0][0].start - delays[0]))).toBeLessThan(0.15);
    });
  } finally {
    stop();
  }
});
