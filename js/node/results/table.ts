// Rows of numbers as CSV, JSON Lines or .npy.

import { invalid } from '../../core/arguments.js';
import type { Sink } from '../sink.js';

/** A named run of `size` numbers in each row. */
export interface Column {
  name: string;
  size: number;
  /** The significant digits that text keeps. Default: all. */
  digits?: number;
}

export interface Table {
  columns: Column[];
  /** Batches of rows. NaN stands where there is no value. */
  rows: AsyncIterable<number[][]>;
}

/** For each number in a row, the function that rounds it for text. */
function roundings(columns: Column[]): ((value: number) => number)[] {
  return columns.flatMap(({ size, digits }) =>
    Array<(value: number) => number>(size).fill(
      digits ? (value) => Number(value.toPrecision(digits)) : (value) => value,
    ),
  );
}

async function writeLines(sink: Sink, { columns, rows }: Table, line: (row: number[]) => string): Promise<void> {
  const round = roundings(columns);
  for await (const batch of rows) {
    const text = batch.map((row) => line(row.map((value, index) => round[index](value))) + '\n').join('');
    if (text) await sink.write(Buffer.from(text));
  }
}

export async function writeCsv(sink: Sink, table: Table): Promise<void> {
  const { stringify } = await import('csv-stringify/sync');
  const names = table.columns.flatMap(({ name, size }) =>
    size === 1 ? name : Array.from({ length: size }, (_, i) => `${name}[${i}]`),
  );
  await sink.write(Buffer.from(stringify([names], { escape_formulas: true })));
  await writeLines(sink, table, (row) => row.join(','));
}

export function writeJsonLines(sink: Sink, table: Table): Promise<void> {
  return writeLines(sink, table, (row) => {
    const fields = table.columns.map(({ name, size }) => [name, size === 1 ? row.shift() : row.splice(0, size)]);
    return JSON.stringify(Object.fromEntries(fields));
  });
}

const NPY_HEADER_BYTES = 128;

/** Version 1.0, always of one size, so that it can be written again once the rows are counted. */
function npyHeader(rows: number, width: number): Buffer {
  const description = `{'descr': '<f8', 'fortran_order': False, 'shape': (${rows}, ${width}), }`;
  const start = `\x93NUMPY\x01\x00${String.fromCharCode(NPY_HEADER_BYTES - 10)}\x00`;
  return Buffer.from((start + description).padEnd(NPY_HEADER_BYTES - 1) + '\n', 'latin1');
}

/** One float64 matrix with the columns that a CSV has. A float32 could not tell the frames of a long file apart. */
export async function writeNpy(sink: Sink, { columns, rows }: Table): Promise<void> {
  if (!sink.rewrite) {
    throw invalid(
      'A .npy starts with its length, so it cannot be piped. Write it to a file, or use CSV or JSON Lines.',
    );
  }
  const width = columns.reduce((sum, { size }) => sum + size, 0);
  let count = 0;
  await sink.write(npyHeader(count, width));
  for await (const batch of rows) {
    const values = new Float64Array(batch.length * width);
    batch.forEach((row, index) => values.set(row, index * width));
    count += batch.length;
    await sink.write(new Uint8Array(values.buffer));
  }
  await sink.rewrite(npyHeader(count, width));
}
