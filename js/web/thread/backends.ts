// The two places where a worklet can have its blocks computed.
import { createQuanta, type Block, type Layout, type Result } from '../protocol.js';
import type { Meter } from './meter.js';
import type { Runner } from './runner.js';

/** Takes a block, and returns the wet quanta that are due, if there are any. */
export type Backend = (block: Block) => Float32Array[] | undefined;

/** A worker that is this far behind gets no more blocks until it has caught up. */
const BACKLOG_SECONDS = 2;

/** Computes each block at once. */
export function runHere(runner: Runner, meter: Meter, timed: boolean): Backend {
  const now = timed ? Date.now : () => 0;
  return (block) => {
    const start = now();
    const result = runner.process(block);
    result.milliseconds = now() - start;
    meter.add(result);
    // The clock ticks in whole milliseconds: only a reading past the next whole one is surely over the budget.
    if (result.milliseconds > Math.ceil(meter.budget)) meter.addOverrun();
    return result.wet;
  };
}

/** Posts each block to a worker, and plays its result `headroom` quanta later or not at all. */
export function runInWorker(port: MessagePort, layout: Layout, headroom: number, meter: Meter): Backend {
  const silence = createQuanta(layout.played.length * layout.channels, layout);
  const results = new Array<Result | undefined>(headroom).fill(undefined);
  const limit = headroom + (1000 * BACKLOG_SECONDS) / meter.budget;
  let pending = 0;
  let isDraining = false;

  port.onmessage = ({ data }: MessageEvent<Result>) => {
    pending--;
    results[data.index % headroom] = data;
    meter.add(data);
  };
  return (block) => {
    isDraining = pending > (isDraining ? 0 : limit);
    if (!isDraining) {
      pending++;
      port.postMessage(block);
    }
    if (block.index < headroom) return silence;
    const due = results[block.index % headroom];
    if (due?.index === block.index - headroom) return due.wet;
    meter.addOverrun();
    return undefined;
  };
}
