import { PulsifyError } from './errors.js';
import type { Source, TransferOptions } from './types.js';

/** Node's own modules, reached without an import so that bundlers for the browser never see them. */
export const builtin: typeof process.getBuiltinModule | undefined =
  typeof process === 'undefined' ? undefined : process.getBuiltinModule?.bind(process);

/** The most that the engine takes in one piece: kBytes, in engine/base/limits.h. */
const MOST_BYTES = 2 ** 30;

/** A worklet has no URL class to ask. */
function isUrl(source: Source): source is URL {
  return typeof source === 'object' && source !== null && 'href' in source;
}

function checkSize(size: number): void {
  if (size > MOST_BYTES) throw new PulsifyError('LIMIT', `A file of ${size} bytes is past the limit of ${MOST_BYTES}.`);
}

/** The URL that a source names, if it names one. */
export function locate(source: Source): URL | undefined {
  if (isUrl(source)) return source;
  if (typeof source !== 'string') return 'url' in source && source.url ? new URL(source.url) : undefined;
  if (builtin && !/^(https?|file|data|blob):/i.test(source)) return builtin('node:url').pathToFileURL(source);
  return new URL(source, globalThis.document?.baseURI ?? globalThis.location?.href);
}

/** A source as a message should name it. */
export function nameOf(source: Source): string {
  if (typeof source === 'string') return source;
  if (isUrl(source)) return (source.protocol === 'file:' && builtin?.('node:url').fileURLToPath(source)) || source.href;
  return ('url' in source && source.url) || (source as File).name || 'the bytes given';
}

/** All the bytes of a source. Throws `IO` where they cannot be had, and the signal's reason when it aborts. */
export async function readSource(source: Source, options: TransferOptions = {}): Promise<Uint8Array> {
  options.signal?.throwIfAborted();
  try {
    const body = await open(source, options.signal);
    if (!ArrayBuffer.isView(body)) return await download(body, options);
    options.onProgress?.(body.length, body.length);
    return body;
  } catch (cause) {
    options.signal?.throwIfAborted();
    if (cause instanceof PulsifyError) throw cause;
    throw new PulsifyError('IO', `Cannot read ${nameOf(source)}: ${(cause as Error).message}`, { cause });
  }
}

async function open(source: Source, signal?: AbortSignal): Promise<Uint8Array | Response> {
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  if (typeof source === 'string' || isUrl(source)) {
    const url = locate(source)!;
    if (!builtin || url.protocol !== 'file:') return fetch(url, { signal });
    const fs = builtin('node:fs/promises');
    // A SavedModel is a folder. The engine says how to freeze it, once it sees the file inside.
    const saved = new URL(url.href.replace(/\/?$/, '/saved_model.pb'));
    const file = builtin('node:fs').existsSync(saved) ? saved : url;
    checkSize((await fs.stat(file)).size);
    return fs.readFile(file, { signal });
  }
  if (typeof source === 'object' && source !== null) {
    if ('byteLength' in source) return new Uint8Array(source);
    if ('size' in source) {
      checkSize(source.size);
      return new Uint8Array(await source.arrayBuffer());
    }
    if ('headers' in source) return source;
  }
  throw new PulsifyError('INVALID_INPUT', 'A source must be a path, a URL, bytes, a Blob or a Response.');
}

async function download(response: Response, { signal, onProgress }: TransferOptions): Promise<Uint8Array> {
  if (!response.ok) throw new Error(`the server answered ${response.status} ${response.statusText}`.trim());
  // With a content encoding, the length counts the bytes on the wire and not those that arrive here.
  const length = response.headers.has('content-encoding') ? null : response.headers.get('content-length');
  const total = length === null ? undefined : Number(length);
  let loaded = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      loaded += chunk.length;
      checkSize(Math.max(loaded, total ?? 0));
      onProgress?.(loaded, total !== undefined && loaded <= total ? total : undefined);
      controller.enqueue(chunk);
    },
  });
  return new Uint8Array(await new Response(response.body?.pipeThrough(counter, { signal })).arrayBuffer());
}
