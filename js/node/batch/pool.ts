import { rm } from 'node:fs/promises';
import { Tinypool } from 'tinypool';
import { loadEngine } from '../../core/binary.js';
import type { Model, PortableModel } from '../../core/types.js';
import type { ProcessOptions } from '../processor.js';
import { failureOf, type Failure, type Runner } from './task.js';

const MANY_FILES = 16;

export interface WorkerSetup {
  model: PortableModel;
  /** Compiled once for all threads. */
  wasm: WebAssembly.Module;
  options: ProcessOptions;
}

export async function createPool(
  model: Model,
  options: ProcessOptions,
  { workers, files }: { workers: number; files: number },
  signal?: AbortSignal,
): Promise<Runner> {
  const workerData: WorkerSetup = { model: model.toPortable(), wasm: await loadEngine(), options };
  const filename = new URL('./worker.js', import.meta.url).href;
  // A second file keeps a worker busy while the first waits for the disk. Of few files, it might get the two longest.
  const concurrentTasksPerWorker = files > MANY_FILES * workers ? 2 : 1;
  // The parent's flags may be ones that a worker rejects, such as --input-type.
  const pool = new Tinypool({
    filename,
    workerData,
    minThreads: workers,
    maxThreads: workers,
    concurrentTasksPerWorker,
    execArgv: [],
  });
  const unfinished = new Set<string>();
  // Destroying the pool stops its workers in mid-file and rejects their tasks.
  let destroyed: Promise<void> | undefined;
  const destroy = () => void (destroyed ??= pool.destroy());
  signal?.addEventListener('abort', destroy);
  return {
    lanes: workers * concurrentTasksPerWorker,
    async run(task) {
      unfinished.add(task.partial);
      try {
        const failure = (await pool.run(task)) as Failure | undefined;
        unfinished.delete(task.partial);
        return failure;
      } catch (error) {
        return failureOf(task.input, error);
      }
    },
    async close() {
      signal?.removeEventListener('abort', destroy);
      destroy();
      await destroyed;
      await Promise.all([...unfinished].map((path) => rm(path, { force: true })));
    },
  };
}
