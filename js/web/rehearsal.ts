// Plays noise through a model on the page's thread before it goes live. That finds its least delay and its cost, and
// makes the browser optimise the engine's code, which all threads share.
import { PulsifyError } from '../core/errors.js';
import type { Session, StreamOutput } from '../core/types.js';
import { createBlock, type Layout } from './protocol.js';
import { Runner } from './thread/runner.js';

const ROUND_SECONDS = 0.2;
const LEAST_ROUNDS = 3;
/** A model that seems too heavy gets further rounds until this many milliseconds have passed. */
const PATIENCE = 400;
/** The share of a quantum that a push may take on the audio thread, which has other nodes to serve. */
const WORKLET_SHARE = 0.5;
/** The longest that the page waits for its turn, in milliseconds, apart from one push. */
const SLICE = 8;

/** What pushes cost on this device. */
export interface Cost {
  /** The longest push, in milliseconds. */
  worstPush: number;
  fitsAudioThread: boolean;
}

/** Lets the page run. A timer would do, but a hidden tab gets one a second. */
function nextTask(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(null);
  return new Promise((resolve) => (port1.onmessage = () => resolve(port1.close())));
}

/** Calls `push` with fresh noise in `inputs`, `count` times, and returns each call's milliseconds. */
async function playNoise(inputs: Float32Array[], count: number, push: () => void): Promise<number[]> {
  const times: number[] = [];
  for (let sliceStart = performance.now(); count > 0; count--) {
    for (const input of inputs) for (let i = 0; i < input.length; i++) input[i] = 0.2 * (Math.random() - 0.5);
    const start = performance.now();
    push();
    times.push(performance.now() - start);
    if (start - sliceStart > SLICE) sliceStart = await nextTask().then(() => performance.now());
  }
  return times;
}

/** Whether the last two thirds of a sequence repeat what came before them. */
function repeats(values: number[]): boolean {
  const third = Math.floor(values.length / 3);
  const hasPeriod = (period: number) => values.every((value, i) => i < third || value === values[i - period]);
  return Array.from({ length: third }, (_, i) => i + 1).some(hasPeriod);
}

/**
 * The fewest samples by which outputs must follow the input so as never to run dry. Their stated latency covers any
 * way of cutting the input; where hops keep step with quanta, the lags that really occur are shorter.
 */
export async function measureDelay(session: Session, outputs: StreamOutput[], quantum: number): Promise<number> {
  if (outputs.length === 0) return 0;
  const stated = Math.max(...outputs.map(({ latency }) => latency));
  const [input, scratch] = [new Float32Array(quantum), new Float32Array(stated + 2 * quantum)];
  const behind = outputs.map(() => 0);
  const lags: number[] = [];
  await playNoise([input], Math.max(96, Math.ceil((6 * stated) / quantum)), () => {
    session.write(input);
    outputs.forEach(({ name }, i) => (behind[i] += quantum - session.read(name, scratch)));
    lags.push(Math.max(...behind));
  });
  return lags.reduce((a, b) => Math.max(a, b), repeats(lags) ? 0 : stated);
}

/** Plays the start of a stream in rounds. Cold code and other programs only add time, so each push counts at its best. */
export async function measureCost(
  sessions: Session[],
  outputs: readonly StreamOutput[],
  layout: Layout,
  signal?: AbortSignal,
): Promise<Cost> {
  const { sampleRate, quantum } = layout;
  const latency = Math.max(0, ...outputs.map((output) => output.latency));
  const quanta = Math.ceil((latency + Math.max(ROUND_SECONDS * sampleRate, latency)) / quantum);
  const allowance = (WORKLET_SHARE * 1000 * quantum) / sampleRate;
  const runner = new Runner(sessions, layout, () => {});
  const block = createBlock(layout);
  const push = () => {
    block.index++;
    if (runner.process(block).recoveries > 0)
      throw new PulsifyError('INVALID_MODEL', 'The model turns quiet noise into NaN or infinity, so it cannot play.');
  };
  let best: number[] = [];
  let worstPush = Infinity;
  const deadline = performance.now() + PATIENCE;
  for (let round = 0; round < LEAST_ROUNDS || (worstPush > allowance && performance.now() < deadline); round++) {
    signal?.throwIfAborted();
    block.resets++;
    best = (await playNoise(block.input, quanta, push)).map((time, i) => Math.min(time, best[i] ?? time));
    worstPush = best.reduce((a, b) => Math.max(a, b));
  }
  return { worstPush, fitsAudioThread: worstPush <= allowance };
}
