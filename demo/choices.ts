// Where models come from: recipes, dropped files, and `pulsify play`.
import { loadModel } from 'pulsify';
import { loadRecipe, recipes, type RecipeName } from 'pulsify/recipes';
import type { NodeOptions } from 'pulsify/web';
import { formatBytes, showStatus } from './dom.js';
import type { Choice } from './facts.js';

/** What `pulsify play` serves at the address in `?play=`. */
export interface Preset {
  name?: string;
  recipe?: RecipeName;
  /** The URL of a model file. */
  model?: string;
  /** The base URL of the recipes' weights. */
  models?: string;
  /** The tensors at which the model's graph is cut. */
  inputs?: string[];
  sampleRate?: number;
  stepwise?: boolean;
  options?: NodeOptions;
}

export const TITLES: Record<RecipeName, string> = {
  denoise: 'Built-in denoiser',
  gtcrn: 'GTCRN',
  dtln: 'DTLN',
  deepfilternet3: 'DeepFilterNet3',
  'silero-vad': 'Silero VAD',
  'swift-f0': 'SwiftF0',
};

/** The preset that the page's address names. A link cannot make the page load one from another site. */
export async function readPreset(): Promise<Preset> {
  const address = new URLSearchParams(location.search).get('play');
  if (address === null) return {};
  const response = await fetch(address, { mode: 'same-origin' });
  if (!response.ok) throw new Error(`Cannot read ${address}: the server answered ${response.status}.`);
  return (await response.json()) as Preset;
}

/** A recipe's title, with the size of its download. */
export function labelOf(name: RecipeName): string {
  const bytes = recipes[name].files.reduce((sum, { size }) => sum + size, 0);
  return bytes > 0 ? `${TITLES[name]} · ${formatBytes(bytes)}` : TITLES[name];
}

export async function chooseRecipe(recipe: RecipeName, { models }: Preset): Promise<Choice> {
  const name = TITLES[recipe];
  const onProgress = (loaded: number) => showStatus(`Loading ${name}: ${formatBytes(loaded)}`);
  const download = recipes[recipe].files.length > 0 ? { models, onProgress } : {};
  const model = await loadRecipe(recipe, download).finally(showStatus);
  return { name, description: recipes[recipe].description, model, options: {} };
}

/** A model file, with any files of weights that came with it. */
export async function chooseFile(file: File, companions: File[]): Promise<Choice> {
  const externalData = Object.fromEntries(companions.map((companion) => [companion.name, companion]));
  return { name: file.name, model: await loadModel(file, { externalData }), options: {} };
}

export async function choosePreset({
  name = 'Model',
  model,
  inputs,
  sampleRate,
  stepwise,
  options,
}: Preset): Promise<Choice> {
  return { name, model: await loadModel(model!, { inputs }), options: { ...options, sampleRate, stepwise } };
}
