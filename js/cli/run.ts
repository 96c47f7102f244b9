import { createReadStream, fstatSync } from 'node:fs';
import { addAbortSignal } from 'node:stream';
import { invalid } from '../core/arguments.js';
import type { Model } from '../core/types.js';
import type { RawFormat } from '../node/audio/read.js';
import { identityOf, statOf } from '../node/batch/find.js';
import { checkReplacing, wantedFormat } from '../node/batch/plan.js';
import { processFiles, type BatchOptions } from '../node/batch/process-files.js';
import { Processor } from '../node/processor.js';
import type { OutputFormat } from '../node/results/formats.js';
import { streamSink, writeWhole } from '../node/sink.js';
import type { PcmEncoding } from '../streams/pcm.js';
import type { ModelFlags } from './flags.js';
import { openSubject } from './model.js';
import { counted, interruptibly, note, reportError, withProgress } from './terminal.js';

interface RunFlags extends ModelFlags, Pick<BatchOptions, 'output' | 'shard' | 'jobs'> {
  format?: OutputFormat;
  encoding?: PcmEncoding;
  overwrite?: boolean;
  skipExisting?: boolean;
  raw?: PcmEncoding;
  rawRate?: number;
  rawChannels?: number;
  segments?: boolean;
  threshold?: number;
  minSilence?: number;
  maxUtterance?: number;
}

const STANDARD_STREAM = '-';

function rawFormatOf({ raw, rate, rawRate, rawChannels }: RunFlags): RawFormat | undefined {
  if (!raw) {
    if (rawRate ?? rawChannels)
      throw invalid('--raw-rate and --raw-channels describe raw samples. Give their encoding too, with --raw.');
    return undefined;
  }
  const sampleRate = rawRate ?? rate;
  if (!sampleRate) throw invalid('Raw samples do not say their sample rate. Give it with --raw-rate.');
  return { encoding: raw, sampleRate, channels: rawChannels };
}

/** Whether the file that standard input's result goes to is still to be written. */
function needsWriting({ output, existing }: BatchOptions): boolean {
  const stats = statOf(output);
  if (!stats) return true;
  if (identityOf(stats) === identityOf(fstatSync(0, { bigint: true }))) {
    throw invalid(`Writing ${output} would overwrite the input. Choose another output.`);
  }
  checkReplacing([output], existing);
  return existing === 'overwrite';
}

/** One recording, with standard input or output at one end or both. */
async function runPipe(model: Model, files: string[], options: BatchOptions): Promise<void> {
  const { output, raw, signal = new AbortController().signal } = options;
  const [input] = files;
  if (files.length > 1) throw invalid('Standard input or output (-) takes one recording, and no other files.');
  const toFile = output !== STANDARD_STREAM;
  if (toFile && !needsWriting(options)) return;
  if (input === STANDARD_STREAM && process.stdin.isTTY) throw invalid('Nothing is piped to standard input.');

  const processor = new Processor(model, options);
  const wanted = toFile ? wantedFormat(files, output, options.format) : options.format;
  const natural = await processor.chooseFormat(wanted);
  const format = !wanted && raw && natural === 'wav' ? 'raw' : natural;
  if (!toFile && process.stdout.isTTY && (format === 'wav' || format === 'raw')) {
    throw invalid('Audio would garble the terminal. Pipe it to a program, or name a file with -o.');
  }
  const [source, name] =
    input === STANDARD_STREAM ? [process.stdin, 'Standard input'] : [createReadStream(input), input];
  await processor.process(addAbortSignal(signal, source), name, format, (fill) =>
    toFile ? writeWhole(output, fill) : fill(streamSink(process.stdout)),
  );
}

async function runBatch(model: Model, files: string[], options: BatchOptions): Promise<void> {
  const { written, skipped, failed } = await withProgress((update) =>
    processFiles(model, files, {
      ...options,
      onProgress: ({ bytes, totalBytes, files, totalFiles }) =>
        update(bytes, totalBytes, `${files}/${totalFiles} files`),
      onError: ({ error }) => reportError(error),
    }),
  );
  if (written.length + failed.length === 1 && skipped.length === 0) return;
  note(`${counted(written.length, 'file')} written, ${skipped.length} skipped, ${failed.length} failed`);
}

export default async function run(name: string, files: string[], flags: RunFlags): Promise<void> {
  const { output, format, encoding, shard, jobs, threshold, minSilence, maxUtterance } = flags;
  const raw = rawFormatOf(flags);
  const { model, sampleRate, options } = await openSubject(name, flags);
  const settings: BatchOptions = {
    ...options,
    ...{ sampleRate, raw, output, format, encoding, shard, jobs },
    existing: flags.overwrite ? 'overwrite' : flags.skipExisting ? 'skip' : undefined,
    segments: flags.segments && { threshold, minSilence, maxUtterance },
  };
  const piped = [...files, output].includes(STANDARD_STREAM);
  // With no file to clean up, a signal may end the process at once, even while it waits on a pipe.
  if (output === STANDARD_STREAM) return runPipe(model, files, settings);
  await interruptibly((signal) => (piped ? runPipe : runBatch)(model, files, { ...settings, signal }));
}
