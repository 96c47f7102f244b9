// Runs the examples of docs/pipelines.md as they are printed.
import { readFileSync } from 'node:fs';
import { loadModel, pipeline } from 'pulsify';
import { readMono, SYNTHETIC } from '../recipes/quality.js';
import { describeWithWeights, weightsAt } from '../recipes/support.js';
import { streamThrough } from '../support/contract.js';
import { onnxModel } from '../support/onnx.js';
import { expectClose, randomTensor, tensor } from '../support/tensors.js';
import { row } from './support.js';

const AsyncFunction = (async () => {}).constructor;
const blocks = readFileSync(new URL('../../docs/pipelines.md', import.meta.url), 'utf8').match(
  /(?<=^```js\n)[^]*?(?=^```)/gm,
);

/** Runs the block that defines `result`, with `scope` in place of its imports, and returns that value. */
function example(result, scope) {
  const code = blocks
    .find((block) => new RegExp(`const \\W*${result}\\b`).test(block))
    .replace(/^import .*|^export /gm, '');
  return new AsyncFunction(...Object.keys(scope), `${code}; return ${result};`)(...Object.values(scope));
}

test('a model from spectrum to mask becomes one from audio to audio', async () => {
  const half = onnxModel((g) => ({ mask: g.Sigmoid(g.Mul(g.input('spectrum', [1, 257, 'frames', 2]), 0)) }));
  const enhancer = await example('enhancer', { pipeline, loadModel: () => loadModel(half) });
  const audio = randomTensor([1, 3000]);
  expectClose(
    streamThrough(enhancer.pulsify(), { audio }, 100).enhanced,
    row(3000, (i) => audio.data[i] / 2),
  );
});

test('a classifier behind a sliding window fires while the word is in it', async () => {
  const loud = onnxModel((g) => {
    const peak = g.ReduceMax(g.Flatten(g.input('features', [1, 98, 40])), [1]);
    return { score: g.Sigmoid(g.Sub(peak, 10)) };
  });
  const heard = await example('heard', { pipeline, loadModel: () => loadModel(loud) });
  const [silence, word] = [new Float32Array(16000), randomTensor([16000]).data];
  expect([silence, word, silence, silence].map(heard)).toEqual([false, true, true, false]);
});

describeWithWeights('FireRedVAD', () => {
  test('finds speech in Kaldi filter banks', async () => {
    const fireRed = await loadModel(weightsAt('fireredvad-stream/fireredvad_stream_vad.onnx'));
    // After a header of 15 bytes come two rows of 81 doubles: the sums and their count, then the sums of squares.
    const sums = new Float64Array(Uint8Array.from(weightsAt('fireredvad-stream/cmvn.ark').subarray(15)).buffer);
    const means = tensor([80], (band) => sums[band] / sums[80]);
    const deviations = tensor([80], (band) => Math.sqrt(sums[81 + band] / sums[80] - means.data[band] ** 2));
    const model = await pipeline(async (p) => ({
      speech: await example('probs', { p, audio: p.input('audio'), fireRed, means, deviations }),
    }));
    const audio = row(32000, await readMono(SYNTHETIC));
    const { speech } = streamThrough(model.pulsify(), { audio }, 160);
    expectClose(speech, model.run({ audio }).speech);
    expect(Math.max(...speech.data.subarray(10, 50))).toBeLessThan(0.1);
    expect(Math.min(...speech.data.subarray(100, 190))).toBeGreaterThan(0.5);
  });
});
