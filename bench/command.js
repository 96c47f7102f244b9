// Runs `pulsify run` as its own process, on recordings that are made for the purpose.
import { execFile } from 'node:child_process';
import { mkdtempDisposable } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { writeWav } from '../dist/node/audio/write.js';
import { writeWhole } from '../dist/node/sink.js';
import { speechLike } from './signals.js';
import { milliseconds } from './timing.js';

export const RATE = 16000;

const COMMAND = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const second = speechLike(RATE);

// Sampled, because the peak that the system keeps for a child starts at its parent's size.
const WATCH_MEMORY = `data:text/javascript,
  let peak = 0;
  const sample = () => (peak = Math.max(peak, process.memoryUsage.rss()));
  setInterval(sample, 20).unref();
  process.on('exit', () => console.log(sample()));`;

export function writeRecording(path, seconds) {
  const format = { sampleRate: RATE, channels: 1, encoding: 's16le', frames: seconds * RATE };
  return writeWhole(path, (sink) => writeWav(sink, format, Array(seconds).fill([second])));
}

/** The seconds from the command's start to its exit, and its peak resident memory. */
export async function timeRun(...args) {
  let stdout;
  const command = ['--import', WATCH_MEMORY, COMMAND, 'run', ...args, '--overwrite'];
  const time = await milliseconds(async () => ({ stdout } = await promisify(execFile)(process.execPath, command)));
  return { seconds: time / 1000, megabytes: Number(stdout) / 1e6 };
}

/** Yields the rows of `rowsIn(at)`, where `at` turns a name into a path in a folder that is removed afterwards. */
export async function* inFolder(rowsIn) {
  await using folder = await mkdtempDisposable(join(tmpdir(), 'pulsify-bench-'));
  yield* rowsIn((name) => join(folder.path, name));
}
