import { readdirSync, statSync, type BigIntStats } from 'node:fs';
import { basename, join } from 'node:path';
import { ioError } from '../io-error.js';

/** An input file. One that cannot be read is listed all the same, and fails in its turn. */
export interface Found {
  path: string;
  /** Its path below the folder that was named, or its own name. */
  relative: string;
  stats: BigIntStats | undefined;
}

const AUDIO_NAME = /\.(wav|wave|rf64|bwf|flac|mp3|mp2|ogg|oga|opus)$/i;
const RAW_NAME = /\.(raw|pcm|s16|s16le|f32|f32le|sln|ul|ulaw|mulaw|al|alaw)$/i;

export function statOf(path: string): BigIntStats | undefined {
  try {
    return statSync(path, { bigint: true, throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** The same for every name of one file, through links and on disks that ignore case. */
export function identityOf({ dev, ino }: BigIntStats): string {
  return `${dev}:${ino}`;
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch (error) {
    throw ioError(`list ${folder}`, error);
  }
}

/** The audio files under a folder, in an order that is the same everywhere. It leaves out hidden names and `barred` folders. */
function* walk(folder: string, below: string, pattern: RegExp, barred: string[]): Generator<Found> {
  for (const name of namesIn(folder).filter((name) => !name.startsWith('.'))) {
    const found = { path: join(folder, name), relative: join(below, name), stats: statOf(join(folder, name)) };
    if (found.stats?.isDirectory()) {
      const identity = identityOf(found.stats);
      if (!barred.includes(identity)) yield* walk(found.path, found.relative, pattern, [...barred, identity]);
    } else if (pattern.test(name)) {
      yield found;
    }
  }
}

/** The files among `inputs`, and the audio under the folders among them but for what is in the folder `output`. */
export function findInputs(inputs: readonly string[], output: string, raw: boolean): Found[] {
  const results = statOf(output);
  return inputs.flatMap((path) => {
    const stats = statOf(path);
    if (!stats?.isDirectory()) return [{ path, relative: basename(path), stats }];
    return [...walk(path, '', raw ? RAW_NAME : AUDIO_NAME, [stats, results ?? stats].map(identityOf))];
  });
}
