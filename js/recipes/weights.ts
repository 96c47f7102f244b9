import { PulsifyError } from '../core/errors.js';
import { locate, nameOf, readSource } from '../core/source.js';
import type { TransferOptions } from '../core/types.js';
import { openCache } from './cache.js';
import { findRecipe, type RecipeName } from './catalog.js';
import type { WeightFile } from './recipe.js';

/** Where a recipe's weights come from, and how to follow or stop their download. */
export interface WeightOptions extends TransferOptions {
  /** A folder or base URL that holds the files, as `pulsify fetch` lays them out. By default, their makers' URLs. */
  models?: string | URL;
}

/**
 * A recipe's weights by their path under `models`, each checked against its SHA-256. Downloads are cached once all of
 * them have passed. Progress counts the bytes of all the files together.
 */
export async function fetchWeights(name: RecipeName, options: WeightOptions = {}): Promise<Map<string, Uint8Array>> {
  const { files } = findRecipe(name);
  const { models, signal, onProgress } = options;
  const total = files.reduce((sum, { size }) => sum + size, 0);
  const cache = openCache();
  const weights = new Map<string, Uint8Array>();
  const downloads = new Map<WeightFile, Uint8Array>();
  let done = 0;

  for (const file of files) {
    const url = urlOf(file, models);
    const remote = url.protocol !== 'file:';
    let bytes = remote ? await cache.read(file).catch(() => undefined) : undefined;
    if (!bytes || (await sha256(bytes)) !== file.sha256) {
      bytes = await readChecked(url, file, { signal, onProgress: (loaded) => onProgress?.(done + loaded, total) });
      if (remote) downloads.set(file, bytes);
    }
    signal?.throwIfAborted();
    weights.set(file.path, bytes);
    done += file.size;
    onProgress?.(done, total);
  }
  // A cache that cannot be written costs only another download.
  await Promise.allSettled([...downloads].map(([file, bytes]) => cache.write(file, bytes)));
  return weights;
}

function urlOf(file: WeightFile, models: WeightOptions['models']): URL {
  if (models === undefined) return new URL(file.url);
  const url = new URL(locate(models)!);
  url.pathname = `${url.pathname.replace(/\/$/, '')}/${file.path}`;
  return url;
}

async function readChecked(url: URL, file: WeightFile, { signal, onProgress }: TransferOptions): Promise<Uint8Array> {
  const wrong = (reason: string): PulsifyError =>
    new PulsifyError('IO', `${nameOf(url)} is not the file that the recipe was made for: ${reason}.`);
  const bytes = await readSource(url, {
    signal,
    onProgress(loaded) {
      if (loaded > file.size) throw wrong(`it is longer than ${file.size} bytes`);
      onProgress?.(loaded);
    },
  });
  if (bytes.length < file.size) throw wrong(`it has ${bytes.length} bytes of ${file.size}`);
  const hash = await sha256(bytes);
  if (hash !== file.sha256) throw wrong(`its SHA-256 is ${hash}, not ${file.sha256}`);
  return bytes;
}

async function sha256(bytes: Uint8Array): Promise<string> {
  if (globalThis.isSecureContext === false) {
    throw new PulsifyError('UNSUPPORTED', 'Browsers can check weights only on pages served by HTTPS or localhost.');
  }
  const digest = await crypto.subtle.digest('SHA-256', bytes as Uint8Array<ArrayBuffer>);
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, '0')).join('');
}
