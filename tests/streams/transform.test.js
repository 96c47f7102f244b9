import { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { createTransformStream, encodePcm, loadModel } from 'pulsify';
import { createTransform } from 'pulsify/node';
import { chunked, featureModel, filterModel, largestDifference, noise, stepModel } from '../node/support.js';
import { runReference } from '../support/reference.js';
import { concatTensors, expectClose, tensor } from '../support/tensors.js';

const audio = noise(1920, 1);
const bytes = encodePcm(audio, 'f32le');
const reference = (model) => runReference(model, { x: tensor([1, 1, audio.length], audio) });
const pulsed = async (model) => (await loadModel(model)).pulsify();

async function collect(stream) {
  const chunks = [];
  for await (const chunk of stream) chunks.push(chunk);
  return chunks;
}

describe.each([
  ['a Node Transform', (chunks, ...args) => Readable.from(chunks).pipe(createTransform(...args))],
  [
    'a Web TransformStream',
    (chunks, ...args) => ReadableStream.from(chunks).pipeThrough(createTransformStream(...args)),
  ],
])('%s', (_, through) => {
  test('turns bytes that split samples into the bytes of the offline result', async () => {
    const chunks = await collect(
      through(chunked(bytes, 333), await pulsed(filterModel), { input: 'f32le', output: 'f32le' }),
    );
    const samples = new Float32Array(new Uint8Array(Buffer.concat(chunks)).buffer);
    expect(largestDifference(samples, (await reference(filterModel)).y.data)).toBeLessThan(1e-5);
  });

  test("turns samples into tensors, yields no empty result, and leaves the caller's session alive", async () => {
    const session = (await pulsed(featureModel())).createSession();
    const results = await collect(through(chunked(audio, 50), session));
    expect(results).toHaveLength(1920 / 160 + 1);
    expectClose(
      concatTensors(
        results.map(({ level }) => level),
        2,
      ),
      (await reference(featureModel())).level,
    );
    expect(() => session.reset()).not.toThrow();
  });

  test('gathers bytes into whole steps', async () => {
    const steps = (await loadModel(stepModel)).stepwise();
    const results = await collect(through(chunked(bytes, 333), steps, { input: 'f32le' }));
    expectClose(
      concatTensors(
        results.map(({ y }) => y),
        0,
      ),
      steps.createSession().push({ x: tensor([30, 1, 64], audio) }).y,
    );
  });

  test('stops reading while nobody takes its results', async () => {
    let taken = 0;
    function* endless() {
      for (; ; taken++) yield audio;
    }
    const results = through(endless(), await pulsed(filterModel))[Symbol.asyncIterator]();
    await results.next();
    for (let turn = 0; turn < 200; turn++) await setImmediate();
    expect(taken).toBeLessThan(80);
    await results.return();
  });

  test.each([
    ['bytes of no stated encoding', filterModel, bytes, {}, 'INVALID_INPUT'],
    ['an end inside a sample', filterModel, bytes.subarray(1), { input: 's16le' }, 'INVALID_AUDIO'],
    ['bytes out of two outputs', featureModel(), audio, { output: 's16le' }, 'INVALID_INPUT'],
  ])('fails on %s', async (_, model, chunk, options, code) => {
    await expect(collect(through([chunk], await pulsed(model), options))).rejects.toMatchObject({ code });
  });
});
