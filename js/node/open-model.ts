import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { PulsifyError } from '../core/errors.js';
import { loadModel } from '../core/load.js';
import type { LoadOptions, Model } from '../core/types.js';

/** Options of {@link openModel}. */
export interface OpenModelOptions extends LoadOptions {
  /** The folder or base URL that has a recipe's weights. */
  models?: string;
}

export const isModule = (name: string): boolean => /\.[cm]?js$/i.test(name);

const isModel = (value: unknown): value is Model => typeof (value as Model | undefined)?.pulsify === 'function';

async function importModel(path: string): Promise<Model> {
  if (!existsSync(path)) throw new PulsifyError('IO', `Cannot read ${path}: no such file.`);
  let exported: unknown[];
  try {
    const module = (await import(pathToFileURL(path).href)) as Record<string, unknown>;
    exported = await Promise.all('default' in module ? [module.default] : Object.values(module));
  } catch (cause) {
    if (cause instanceof PulsifyError) throw cause;
    throw new PulsifyError('INVALID_MODEL', `${path} failed as it loaded: ${String(cause)}`, { cause });
  }
  const models = exported.filter(isModel);
  if (models.length === 1) return models[0];
  throw new PulsifyError(
    'INVALID_MODEL',
    `${path} must export one model, as in \`export default await pipeline(build)\`.`,
  );
}

/** Loads what the command calls MODEL: a recipe by its name, a JS module that exports a pipeline, or a model file. */
export async function openModel(name: string, options: OpenModelOptions = {}): Promise<Model> {
  if (isModule(name)) return importModel(name);
  if (/[./\\]/.test(name)) return loadModel(name, options);
  const { isRecipeName, loadRecipe, recipeNames } = await import('../recipes/index.js');
  if (isRecipeName(name)) return loadRecipe(name, options);
  if (existsSync(name)) return loadModel(name, options);
  throw new PulsifyError('IO', `'${name}' is neither a file nor a recipe. The recipes are ${recipeNames.join(', ')}.`);
}
