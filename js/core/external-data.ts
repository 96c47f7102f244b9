// Finds the files that hold a model's weights.
import { PulsifyError } from './errors.js';
import { builtin, locate } from './source.js';
import type { Source } from './types.js';

function segmentsOf(location: string): string[] {
  return location.split(/[/\\]/).filter((segment) => segment !== '' && segment !== '.');
}

/** What the caller gave for a location, however the two spell the path. */
export function givenFor<T>(location: string, given: Record<string, T> = {}): T | undefined {
  const path = segmentsOf(location).join('/');
  return Object.entries(given).find(([key]) => segmentsOf(key).join('/') === path)?.[1];
}

export function missingFile(location: string, reason: string, cause?: unknown): PulsifyError {
  const advice = `Put it beside the model, or pass it as externalData: { '${location}': source }.`;
  return new PulsifyError('IO', `The model keeps its weights in '${location}'. ${reason} ${advice}`, { cause });
}

/** Where a location is, beside the model. A model is not trusted, so it may not name a file outside its folder. */
export async function besideModel(location: string, model: Source): Promise<URL> {
  const segments = segmentsOf(location);
  const outside = new PulsifyError('INVALID_MODEL', `The model's external data, '${location}', is outside its folder.`);
  if (/^([/\\]|[a-z][a-z\d+.-]*:)/i.test(location) || segments.includes('..') || segments.length === 0) throw outside;

  const base = locate(model);
  if (!base?.pathname.startsWith('/')) {
    throw missingFile(location, 'It was loaded with no path or URL to look beside.');
  }
  const url = new URL(segments.map(encodeURIComponent).join('/'), base);
  if (url.protocol === 'file:' && (await linksOutside(url, base))) throw outside;
  return url;
}

/** A cache such as Hugging Face's links the model and its data into one other folder, which is as good as its own. */
async function linksOutside(file: URL, model: URL): Promise<boolean> {
  if (!builtin) return false;
  const { realpath } = builtin('node:fs/promises');
  const path = builtin('node:path');
  const target = await realpath(file).catch(() => undefined);
  if (target === undefined) return false;
  const folders = [await realpath(new URL('.', model)), path.dirname(await realpath(model))];
  return !folders.some((folder) => target.startsWith(path.join(folder, path.sep)));
}
