// Small models for the live tests, and ways to compare what a node played.
import { loadRecipe } from 'pulsify/recipes';
import { onnxModel } from '../support/onnx.js';
import { runReference } from '../support/reference.js';
import { expectClose, randomTensor, tensor } from '../support/tensors.js';

const mono = (g) => g.input('x', [1, 1, 'T']);

/** Audio to audio in hops, with `y`, and its loudest sample in each hop as `peak`. */
export const codec = (hop) =>
  onnxModel((g) => {
    const x = mono(g);
    const code = g.Tanh(g.Conv(x, g.weights([4, 1, 2 * hop]), g.weights([4]), { strides: [hop], pads: [hop, 0] }));
    return {
      y: g.ConvTranspose(code, g.weights([4, 1, hop], 0.5), { strides: [hop] }),
      peak: g.MaxPool(g.Abs(x), { kernel_shape: [hop], strides: [hop] }),
    };
  });

/** Two audio outputs, scaled by a scalar control and by the sum of a vector one. */
export const gains = onnxModel((g) => {
  const x = mono(g);
  return { y: g.Mul(x, g.input('gain', [])), z: g.Mul(x, g.ReduceSum(g.input('parts', [2]))) };
});

/** A running sum, which never forgets a sample. From 1,000 up it overflows. */
export const integrator = onnxModel((g) => ({ y: g.Mul(g.Mul(g.CumSum(mono(g), 2n), 3e35), 1 / 3e35) }));

/** Doubles quiet audio, and fails at a sample of 2 or more, for which its table has no entry. */
export const brittle = onnxModel((g) => {
  const x = mono(g);
  return { y: g.Mul(x, g.Gather(tensor([2], 2), g.Cast(g.Abs(x), { to: 7 }))) };
});

/** Speech, as far as this model can tell, is a hop of 512 samples with a peak above 0.25. */
export const detector = onnxModel((g) => ({
  speech: g.Sigmoid(g.Mul(g.Sub(g.MaxPool(g.Abs(mono(g)), { kernel_shape: [512], strides: [512] }), 0.25), 100)),
}));

export const unstreamable = (name = 'mean') =>
  onnxModel((g) => {
    const x = mono(g);
    return { y: g.Sub(x, g.ReduceMean(x, [2], { name })) };
  });

export const noise = (length, seed = 1) => randomTensor([length], { seed, range: [-0.5, 0.5] }).data;

/** onnxruntime's offline outputs for a model with one input, `x`. */
export const offline = (model, data) => runReference(model, { x: tensor([1, 1, data.length], data) });

/** What a recipe makes of audio in Node, run whole. */
export async function enhance(name, data, sampleRate) {
  const model = await loadRecipe(name, { sampleRate, models: process.env.PULSIFY_MODELS });
  return model.run({ audio: tensor([1, data.length], data) }).enhanced.data;
}

/** Expects `played` to be `expected`, late by `delay` samples of silence, between two positions. */
export function expectDelayed(played, expected, delay, from = 0, to = played.length) {
  const wanted = tensor([to - from], (i) => expected[from + i - delay] ?? 0);
  expect(wanted.data.some((value) => Math.abs(value) > 0.01)).toBe(true);
  expectClose(tensor([to - from], played.subarray(from, to)), wanted, { label: `the audio from ${from}` });
}
