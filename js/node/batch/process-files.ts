import { availableParallelism } from 'node:os';
import { invalid } from '../../core/arguments.js';
import { PulsifyError } from '../../core/errors.js';
import type { Model } from '../../core/types.js';
import { isModule, openModel } from '../open-model.js';
import { Processor, type ProcessOptions } from '../processor.js';
import { partialPath } from '../sink.js';
import { planJobs, wantedFormat, type FilePair, type PlanOptions } from './plan.js';
import { runTask, type Runner } from './task.js';

/** How far a batch has come. */
export interface BatchProgress {
  files: number;
  totalFiles: number;
  bytes: number;
  totalBytes: number;
}

/** A file that gave no output. The error's message names it. */
export interface FailedFile extends FilePair {
  error: PulsifyError;
}

/** Options of {@link processFiles}. */
export interface BatchOptions extends ProcessOptions, PlanOptions {
  /** The folder or base URL that has a recipe's weights. */
  models?: string;
  /** How many files to work on at once. Default: one a core. */
  jobs?: number;
  /** Stops the batch, which then rejects. Outputs that are whole stay, and no others do. */
  signal?: AbortSignal;
  onProgress?: (progress: BatchProgress) => void;
  /** Called as soon as a file fails. The batch goes on. */
  onError?: (failed: FailedFile) => void;
}

/** What became of each file, in the order in which that was settled. */
export interface BatchResult {
  written: FilePair[];
  skipped: FilePair[];
  failed: FailedFile[];
}

async function runBatch(
  model: Model,
  processor: Processor,
  inputs: readonly string[],
  options: BatchOptions,
): Promise<BatchResult> {
  const { jobs: cores = availableParallelism(), signal, onProgress, onError, ...plain } = options;
  if (!Number.isInteger(cores) || cores < 1) throw invalid(`\`jobs\` must be a whole number above 0, not ${cores}.`);
  const format = await processor.chooseFormat(wantedFormat(inputs, options.output, options.format));
  const { jobs, skipped } = planJobs(inputs, format, options);
  const result: BatchResult = {
    written: [],
    skipped: skipped.map(({ input, output }) => ({ input, output })),
    failed: [],
  };
  const progress = {
    files: 0,
    totalFiles: jobs.length,
    bytes: 0,
    totalBytes: jobs.reduce((sum, { bytes }) => sum + bytes, 0),
  };
  const report = (read = 0) => onProgress?.({ ...progress, bytes: progress.bytes + read });
  report();

  const workers = Math.min(cores, jobs.length);
  const runner: Runner =
    workers > 1
      ? await (await import('./pool.js')).createPool(model, plain, { workers, files: jobs.length }, signal)
      : {
          lanes: 1,
          run: (task) => runTask(processor, task, { signal, onRead: report }),
          close: () => Promise.resolve(),
        };
  const queue = jobs.values();
  async function work(): Promise<void> {
    for (const { bytes, ...pair } of queue) {
      signal?.throwIfAborted();
      const failure = await runner.run({ ...pair, format, partial: partialPath(pair.output) });
      signal?.throwIfAborted();
      if (failure) {
        const failed = { ...pair, error: new PulsifyError(failure.code, failure.message) };
        result.failed.push(failed);
        onError?.(failed);
      } else {
        result.written.push(pair);
      }
      progress.files += 1;
      progress.bytes += bytes;
      report();
    }
  }
  await Promise.all(Array.from({ length: runner.lanes }, work)).finally(() => runner.close());
  return result;
}

/**
 * Streams audio files, and those under folders, through a model on a pool of workers.
 * A file that fails is listed in the result, and the rest go on. It rejects, before any work, only for what concerns
 * the whole run: a model that cannot take audio, or outputs that would clash, replace an input, or exist already.
 *
 * @param model A loaded model, or what {@link openModel} takes.
 */
export async function processFiles(
  model: Model | string,
  inputs: string | readonly string[],
  options: BatchOptions,
): Promise<BatchResult> {
  const { models, sampleRate, signal, output } = options;
  if (!output) throw invalid('Say where the results go, with `output`.');
  const loaded = typeof model === 'string' ? await openModel(model, { models, sampleRate, signal }) : model;
  const processor = new Processor(loaded, options);
  try {
    return await runBatch(loaded, processor, [inputs].flat(), options);
  } finally {
    await processor.dispose();
    // A module keeps the model that it exports, and would hand a disposed one to the next call.
    if (typeof model === 'string' && !isModule(model)) loaded.dispose();
  }
}
