export { isRecipeName, recipeNames, recipes, type RecipeName } from './catalog.js';
export { loadRecipe, type RecipeOptions } from './load.js';
export type { RecipeInfo, WeightFile } from './recipe.js';
export { createSegmenter, type Segmenter, type SegmenterOptions, type SpeechEvent } from './segmenter.js';
export { fetchWeights, type WeightOptions } from './weights.js';
