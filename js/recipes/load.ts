import { loadModel } from '../core/load.js';
import type { Model } from '../core/types.js';
import { pipeline } from '../pipeline/index.js';
import { findRecipe, type RecipeName } from './catalog.js';
import { fetchWeights, type WeightOptions } from './weights.js';

/** Options of {@link loadRecipe}. */
export interface RecipeOptions extends WeightOptions {
  /** The rate of the audio that will be given, in Hz. By default, the rate that the networks were made for. */
  sampleRate?: number;
}

/**
 * Loads a ready pipeline whose one input, `audio`, has dims [1, T]. An enhancer's output, `enhanced`, is aligned with
 * the input, at its rate and as long as it.
 */
export async function loadRecipe(name: RecipeName, options: RecipeOptions = {}): Promise<Model> {
  const recipe = findRecipe(name);
  const { sampleRate = recipe.sampleRate, signal, onProgress } = options;
  const modelRate = sampleRate === recipe.otherRate ? sampleRate : recipe.sampleRate;
  const models: Model[] = [];
  try {
    if (recipe.builtIn) models.push(await loadModel(recipe.builtIn(), { signal, onProgress }));
    for (const bytes of (await fetchWeights(name, options)).values()) models.push(await loadModel(bytes, { signal }));
    return await pipeline(
      (p) => {
        const audio = p.input('audio');
        const resampled = p.resample(audio, { from: sampleRate, to: modelRate });
        const outputs = recipe.build(p, resampled, models, { model: modelRate, source: sampleRate });
        if (!outputs.enhanced) return outputs;
        const enhanced = p.resample(outputs.enhanced, { from: modelRate, to: sampleRate });
        return { enhanced: p.matchLength(enhanced, audio) };
      },
      { sampleRate },
    );
  } finally {
    for (const model of models) model.dispose();
  }
}
