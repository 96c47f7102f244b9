import { extname } from 'node:path';

export const outputFormats = ['wav', 'raw', 'csv', 'jsonl', 'npy'] as const;

/** `wav` and `raw` hold audio. The rest hold a table of frames or of segments. */
export type OutputFormat = (typeof outputFormats)[number];

const synonyms: Record<string, string> = { wave: 'wav', pcm: 'raw', ndjson: 'jsonl' };

/** The format that a file's extension stands for, if any. */
export function formatOf(path: string): OutputFormat | undefined {
  const extension = extname(path).slice(1).toLowerCase();
  return outputFormats.find((format) => format === extension || format === synonyms[extension]);
}
