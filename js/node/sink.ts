import { mkdir, open, rename, rm, stat, type FileHandle } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Writable } from 'node:stream';
import { PulsifyError } from '../core/errors.js';
import { ioError } from './io-error.js';

/** Where a result's bytes go. It keeps the arrays that it is given. */
export interface Sink {
  write(bytes: Uint8Array): Promise<void>;
  /** Writes over the first bytes. A pipe has no such method. */
  rewrite?(header: Uint8Array): Promise<void>;
}

/** A hidden name beside `path`, which no other writer has and no reader takes for a result. */
export function partialPath(path: string): string {
  return join(dirname(path), `.${crypto.randomUUID()}.partial`);
}

/** Each write goes on behind the making of the next, and its failure surfaces there. The file ends up closed. */
async function fillFile(file: FileHandle, fill: (sink: Sink) => Promise<void>): Promise<void> {
  let writing: Promise<unknown> = Promise.resolve();
  const behind = async (write: () => Promise<unknown>) => {
    await writing;
    (writing = write()).catch(() => undefined);
  };
  try {
    await fill({
      write: (bytes) => behind(() => file.writeFile(bytes)),
      rewrite: (header) => behind(() => file.write(header, 0, header.length, 0)),
    });
    await writing;
  } finally {
    await file.close();
  }
}

/** Lets `fill` write a file that appears at `path` whole, or not at all. */
export async function writeWhole(
  path: string,
  fill: (sink: Sink) => Promise<void>,
  partial = partialPath(path),
): Promise<void> {
  // Renaming would replace a device or a pipe, where the user means to write into it.
  if ((await stat(path).catch(() => undefined))?.isFile() === false) {
    throw new PulsifyError('IO', `Cannot write ${path}: it is not a regular file.`);
  }
  try {
    await mkdir(dirname(path), { recursive: true });
    const file = await open(partial, 'wx');
    try {
      await fillFile(file, fill);
      await rename(partial, path);
    } catch (error) {
      await rm(partial, { force: true });
      throw error;
    }
  } catch (error) {
    throw ioError(`write ${path}`, error);
  }
}

/** Writes to a stream at the pace at which it drains, and leaves it open. */
export function streamSink(stream: Writable): Sink {
  return {
    async write(bytes) {
      const error = await new Promise((resolve) => stream.write(bytes, resolve));
      if (error) throw ioError('write the output', error);
    },
  };
}
