import { PulsifyError } from '../core/errors.js';
import { deepFilterNet3 } from './models/deepfilternet3.js';
import { denoise } from './models/denoise.js';
import { dtln } from './models/dtln.js';
import { gtcrn } from './models/gtcrn.js';
import { sileroVad } from './models/silero-vad.js';
import { swiftF0 } from './models/swift-f0.js';
import type { Recipe, RecipeInfo } from './recipe.js';

const catalog = {
  denoise,
  'silero-vad': sileroVad,
  gtcrn,
  dtln,
  deepfilternet3: deepFilterNet3,
  'swift-f0': swiftF0,
};

/** The name of a recipe. */
export type RecipeName = keyof typeof catalog;

/** What each recipe does, and what it downloads. */
export const recipes: Readonly<Record<RecipeName, RecipeInfo>> = catalog;

/** The names that `loadRecipe` takes. */
export const recipeNames = Object.keys(catalog) as readonly RecipeName[];

/** Whether a string names a recipe. */
export function isRecipeName(name: string): name is RecipeName {
  return Object.hasOwn(catalog, name);
}

export function findRecipe(name: string): Recipe {
  if (isRecipeName(name)) return catalog[name];
  throw new PulsifyError('INVALID_INPUT', `There is no recipe '${name}'. The recipes are: ${recipeNames.join(', ')}.`);
}
