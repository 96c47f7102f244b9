// Decides every output's path, and refuses a run that would lose data, before any work starts.

import { join, parse, resolve } from 'node:path';
import { invalid } from '../../core/arguments.js';
import { formatOf, outputFormats, type OutputFormat } from '../results/formats.js';
import { findInputs, identityOf, statOf, type Found } from './find.js';

/** Where the results go, and which of them to make. */
export interface PlanOptions {
  /** A file, when there is one input file. Otherwise a folder, which mirrors the folders given. */
  output: string;
  /** What to do with outputs that exist. By default the run is refused. */
  existing?: 'overwrite' | 'skip';
  /** Takes only every `count`th file, starting with the `index`th. The index counts from 1. */
  shard?: { index: number; count: number };
}

/** One input, and where its result goes. */
export interface FilePair {
  input: string;
  output: string;
}

export interface Job extends FilePair {
  bytes: number;
}

const isFolder = (path: string) => statOf(path)?.isDirectory() ?? /[/\\]$/.test(path);

/** Whether `output` names the one result, and not a folder of them. */
function isSingle(inputs: readonly string[], output: string): boolean {
  return inputs.length === 1 && !isFolder(inputs[0]) && !isFolder(output);
}

/** The format that the caller has chosen, by name or by the extension of a single output. */
export function wantedFormat(
  inputs: readonly string[],
  output: string,
  format?: OutputFormat,
): OutputFormat | undefined {
  if (format && !outputFormats.includes(format))
    throw invalid(`'${format}' is no format. Use one of ${outputFormats.join(', ')}.`);
  const named = formatOf(output);
  if (!isSingle(inputs, output)) {
    if (isFolder(output) || (!named && !statOf(output))) return format;
    throw invalid(`${output} is the name of a file, but a folder or several files need a folder for their results.`);
  }
  if (named && format && named !== format) throw invalid(`${output} is not a name for a file of the format ${format}.`);
  if (format ?? named) return format ?? named;
  throw invalid(
    `The name ${output} picks no format. End it with one of .${outputFormats.join(' .')}, or with / for a folder.`,
  );
}

/** macOS and Windows take names that differ only in case for one, and macOS those that differ in how accents are coded. */
function pathKey(path: string): string {
  const folds = process.platform === 'darwin' || process.platform === 'win32';
  return folds ? resolve(path).normalize().toLowerCase() : resolve(path);
}

function checkClashes(found: Found[], jobs: Job[]): void {
  const inputs = new Map(found.flatMap(({ path, stats }) => (stats ? [[identityOf(stats), path]] : [])));
  const taken = new Map<string, string>();
  for (const { input, output } of jobs) {
    const rival = taken.get(pathKey(output));
    if (rival !== undefined) {
      throw invalid(`${rival} and ${input} would both be written to ${output}. Rename one, or run them apart.`);
    }
    taken.set(pathKey(output), input);
    const stats = statOf(output);
    const victim = stats && inputs.get(identityOf(stats));
    if (victim !== undefined)
      throw invalid(`Writing ${output} would overwrite the input ${victim}. Choose another output.`);
  }
}

function shardOf(jobs: Job[], { index, count } = { index: 1, count: 1 }): Job[] {
  if (!Number.isInteger(index) || !Number.isInteger(count) || index < 1 || index > count) {
    throw invalid(`There is no shard ${index} of ${count}: shards count from 1 to their number.`);
  }
  return jobs.filter((_, position) => position % count === index - 1);
}

/** Refuses to go on if any of `outputs`, which exist, would be replaced unasked. */
export function checkReplacing(outputs: string[], existing: PlanOptions['existing']): void {
  if (outputs.length === 0 || existing === 'overwrite' || existing === 'skip') return;
  const subject =
    outputs.length > 1 ? `${outputs[0]} and ${outputs.length - 1} more outputs exist` : `${outputs[0]} exists`;
  throw invalid(`${subject}. Replace with --overwrite or resume with --skip-existing (the option \`existing\`).`);
}

/** The work to do and the work that is done already. Clashes are sought in the whole corpus, so that shards cannot have any. */
export function planJobs(
  inputs: readonly string[],
  format: OutputFormat,
  { output, existing, shard, raw }: PlanOptions & { raw?: unknown },
): { jobs: Job[]; skipped: Job[] } {
  const found = findInputs(inputs, output, raw !== undefined);
  if (found.length === 0) throw invalid(`There are no audio files in ${inputs.join(', ') || 'the list of inputs'}.`);
  const single = isSingle(inputs, output);
  const all = found.map(({ path, relative, stats }) => {
    const { dir, name } = parse(relative);
    return {
      input: path,
      output: single ? output : join(output, dir, `${name}.${format}`),
      bytes: Number(stats?.size ?? 0),
    };
  });
  checkClashes(found, all);

  const mine = shardOf(all, shard);
  const present = new Set(mine.filter((job) => statOf(job.output)));
  checkReplacing(
    [...present].map((job) => job.output),
    existing,
  );
  return existing === 'skip'
    ? { jobs: mine.filter((job) => !present.has(job)), skipped: [...present] }
    : { jobs: mine, skipped: [] };
}
