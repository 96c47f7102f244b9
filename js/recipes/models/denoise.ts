import type { Recipe } from '../recipe.js';

/** The model that tools/make_denoiser.py writes. */
export const denoise: Recipe = {
  description: 'Removes steady noise from speech. Built in.',
  licence: 'MIT OR Apache-2.0',
  sampleRate: 16000,
  files: [],
  builtIn: () => new URL('../../../assets/denoise.onnx', import.meta.url),
  build: (p, audio, [model]) => p.apply(model, { audio }),
};
