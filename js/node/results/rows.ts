// A stream's results as a table: a row a frame, or a row a stretch of speech.

import { invalid } from '../../core/arguments.js';
import type { StreamOutput, Tensors } from '../../core/types.js';
import { createSegmenter, type SegmenterOptions } from '../../recipes/segmenter.js';
import { frameSize } from '../../streams/transformer.js';
import type { AudioFormat } from '../audio/format.js';
import { framesOf } from '../numbers.js';
import type { Column, Table } from './table.js';

/** One block of a recording and what it gave, each by channel. The last step is the flush, and has no audio. */
export interface Step {
  audio?: Float32Array[];
  results: Tensors[];
}

/** When speech starts and ends. */
export type SegmentOptions = Omit<SegmenterOptions, 'sampleRate' | 'hop'>;

const FLOAT32_DIGITS = 7;

/** To the microsecond, which is less than a sample at any rate. */
const seconds = (samples: number, sampleRate: number) => Math.round((samples * 1e6) / sampleRate) / 1e6;

const hopOf = ({ rate }: StreamOutput) => rate.in / rate.out;

/** A mono recording has no channel column. */
const ifSeveral = <T>(channels: number, cell: T): T[] => (channels > 1 ? [cell] : []);

export function checkOneRate(outputs: readonly StreamOutput[]): void {
  if (outputs.every((output) => hopOf(output) === hopOf(outputs[0]))) return;
  const rates = outputs.map((output) => `'${output.name}' every ${hopOf(output)}`).join(', ');
  throw invalid(
    `The outputs cannot share the rows of a table, as their frames come at different rates: ${rates} samples. Choose among them with \`outputs\`.`,
  );
}

export function checkProbability(outputs: readonly StreamOutput[]): void {
  if (outputs.length === 1 && outputs[0].type === 'float32' && frameSize(outputs[0]) === 1 && hopOf(outputs[0]) > 1)
    return;
  const names = outputs.map(({ name }) => `'${name}'`).join(', ');
  throw invalid(
    `Segments need one output that is a probability for each frame, as silero-vad has. This model gives ${names}.`,
  );
}

/** Rows in order of time, then channel. An output that is ready early waits for the others. */
export function frameTable(
  steps: AsyncIterable<Step>,
  outputs: readonly StreamOutput[],
  { sampleRate, channels }: AudioFormat,
): Table {
  const leading: Column[] = ['time', ...ifSeveral(channels, 'channel')].map((name) => ({ name, size: 1 }));
  const columns = outputs.map((output) => ({
    name: leading.some(({ name }) => name === output.name) ? `output ${output.name}` : output.name,
    size: frameSize(output),
    digits: output.type === 'float32' ? FLOAT32_DIGITS : undefined,
  }));

  async function* rows(): AsyncGenerator<number[][]> {
    let waiting = Array.from({ length: channels }, () => outputs.map((): number[][] => []));
    let written = 0;
    for await (const { audio, results } of steps) {
      waiting = waiting.map((queues, channel) =>
        outputs.map(({ name, axis }, index) => queues[index].concat(framesOf(results[channel][name], axis))),
      );
      const count = (audio ? Math.min : Math.max)(...waiting[0].map(({ length }) => length));
      const batch: number[][] = [];
      for (let frame = 0; frame < count; frame++, written++) {
        const time = seconds(written * hopOf(outputs[0]), sampleRate);
        waiting.forEach((queues, channel) => {
          const values = queues.map((queue, index) => queue[frame] ?? Array<number>(columns[index].size).fill(NaN));
          batch.push([time].concat(ifSeveral(channels, channel), ...values));
        });
      }
      for (const queue of waiting.flat()) queue.splice(0, count);
      yield batch;
    }
  }
  return { columns: [...leading, ...columns], rows: rows() };
}

/** Rows in the order in which the segments end. */
export function segmentTable(
  steps: AsyncIterable<Step>,
  probability: StreamOutput,
  { sampleRate, channels }: AudioFormat,
  options: SegmentOptions,
): Table {
  async function* rows(): AsyncGenerator<number[][]> {
    const segmenters = Array.from({ length: channels }, () =>
      createSegmenter({ ...options, sampleRate, hop: hopOf(probability) }),
    );
    for await (const { audio, results } of steps) {
      yield segmenters.flatMap((segmenter, channel) => {
        const events = segmenter.push(
          audio?.[channel] ?? new Float32Array(),
          results[channel][probability.name].data as Float32Array,
        );
        return [...events, ...(audio ? [] : segmenter.flush())]
          .filter((event) => event.type === 'end')
          .map(({ start, end }) => [
            seconds(start, sampleRate),
            seconds(end, sampleRate),
            ...ifSeveral(channels, channel),
          ]);
      });
    }
  }
  return {
    columns: ['start', 'end', ...ifSeveral(channels, 'channel')].map((name) => ({ name, size: 1 })),
    rows: rows(),
  };
}
