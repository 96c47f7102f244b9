// What the command says. Results go to standard output; errors and progress go to standard error.

import type { SingleBar } from 'cli-progress';
import { PulsifyError } from '../core/errors.js';

/** Names come from other people's files, and must not be able to steer the terminal. */
const printable = (text: string) => text.replace(/[^\P{Cc}\n]/gu, '\ufffd');

export function print(...lines: string[]): void {
  process.stdout.write(printable(lines.join('\n')) + '\n');
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

export function note(text: string): void {
  // On a terminal, the line may hold a progress bar.
  process.stderr.write(`${process.stderr.isTTY ? '\r\x1b[K' : ''}${printable(text)}\n`);
}

/** An error's message for someone at the command line: the library's options become the flags of the same name. */
export function explain({ code, op, message }: PulsifyError): string {
  const text = message.replace(/`(axis|state|stepwise|dims|constants|controls|inputs|outputs|pulse|models)`/g, '--$1');
  return code === 'INVALID_INPUT' && op ? `${text} (open dims count as 1, unless --dims gives them)` : text;
}

/** Says what went wrong, and makes the command fail. Only a fault of our own is shown with its stack. */
export function reportError(error: unknown): void {
  note(
    error instanceof PulsifyError
      ? `pulsify: ${error.code}: ${explain(error)}`
      : `pulsify: ${(error as Error).stack ?? String(error)}`,
  );
  process.exitCode = 1;
}

/** Rows as indented, aligned columns. Those from `numbersFrom` on are aligned to the right. */
export function columns(rows: string[][], numbersFrom = Infinity): string[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, index) => (widths[index] = Math.max(widths[index] ?? 0, cell.length)));
  const pad = (cell: string, index: number) =>
    index < numbersFrom ? cell.padEnd(widths[index]) : cell.padStart(widths[index]);
  return rows.map((row) => `  ${row.map(pad).join('  ')}`.trimEnd());
}

/** Three significant digits, but never fewer than the whole part has. */
export function figure(value: number): string {
  return value.toLocaleString(
    'en',
    Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
  );
}

export function counted(count: number, noun: string): string {
  return `${figure(count)} ${noun}${count === 1 ? '' : 's'}`;
}

type ProgressUpdate = (done: number, total?: number, label?: string) => void;

/** Lends `work` a progress bar, which shows only on a terminal and is gone when the work ends. */
export async function withProgress<T>(work: (update: ProgressUpdate) => Promise<T>): Promise<T> {
  if (!process.stderr.isTTY) return work(() => undefined);
  const { default: progress } = await import('cli-progress');
  let bar: SingleBar | undefined;
  try {
    return await work((done, total = done, label = '') => {
      if (!bar) {
        const format = '{bar} {percentage}%  {label}  {eta_formatted} left';
        bar = new progress.SingleBar(
          { format, barsize: 30, clearOnComplete: true, linewrap: true },
          progress.Presets.shades_classic,
        );
        bar.start(total, done, { label });
      }
      bar.setTotal(total);
      bar.update(done, { label });
    });
  } finally {
    bar?.stop();
  }
}

const STOP_SIGNALS = { SIGHUP: 1, SIGINT: 2, SIGTERM: 15 };

/** Lets `work` clean up after Ctrl-C or a scheduler's signal, and then exits as that signal would have. */
export async function interruptibly(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const controller = new AbortController();
  for (const [name, number] of Object.entries(STOP_SIGNALS)) process.once(name, () => controller.abort(128 + number));
  try {
    await work(controller.signal);
  } catch (error) {
    if (!controller.signal.aborted) throw error;
  }
  if (controller.signal.aborted) process.exit(controller.signal.reason as number);
}
