import { createReadStream } from 'node:fs';
import { PulsifyError, type ErrorCode } from '../../core/errors.js';
import type { Processor } from '../processor.js';
import type { OutputFormat } from '../results/formats.js';
import { writeWhole } from '../sink.js';
import type { FilePair } from './plan.js';

/** One file's work, as it is posted to a worker. */
export interface Task extends FilePair {
  format: OutputFormat;
  /** The output's temporary name, which the main thread removes if it has to stop the worker. */
  partial: string;
}

/** An error as plain data: `postMessage` would drop its class and its code. */
export interface Failure {
  code: ErrorCode;
  message: string;
}

/** Runs tasks somewhere. */
export interface Runner {
  /** How many tasks to keep under way. */
  lanes: number;
  run(task: Task): Promise<Failure | undefined>;
  close(): Promise<void>;
}

export function failureOf(input: string, error: unknown): Failure {
  if (error instanceof PulsifyError) return { code: error.code, message: error.message };
  return { code: 'INTERNAL', message: `${input}: ${String(error)}` };
}

const READ_BYTES = 1 << 17;

export async function runTask(
  processor: Processor,
  { input, output, format, partial }: Task,
  { signal, onRead }: { signal?: AbortSignal; onRead?: (bytes: number) => void } = {},
): Promise<Failure | undefined> {
  async function* chunks(): AsyncGenerator<Buffer> {
    const file = createReadStream(input, { highWaterMark: READ_BYTES, signal });
    for await (const chunk of file) {
      yield chunk;
      onRead?.(file.bytesRead);
    }
  }
  try {
    await processor.process(chunks(), input, format, (fill) => writeWhole(output, fill, partial));
    return undefined;
  } catch (error) {
    return failureOf(input, error);
  }
}
