// What the page, the worklet and the worker say to each other.
import { PulsifyError, type ErrorCode } from '../core/errors.js';
import type { SessionImage } from '../core/image.js';
import type { Controls, TensorType, TypedArray } from '../core/types.js';

export const PROCESSOR_NAME = 'pulsify';

/** A processor declares its AudioParams before it knows a model, so controls take their places in a fixed row. */
export const CONTROL_PARAMETERS = Array.from({ length: 16 }, (_, i) => `control${i}`);

/** An output that is reported, not played. */
export interface ReportedOutput {
  name: string;
  type: TensorType;
  /** The dims of one frame: those of the output without its time axis. */
  frameDims: number[];
  /** The time from one frame to the next, in seconds. */
  frameDuration: number;
}

/** How a model's sessions, one a channel, meet the audio graph. */
export interface Layout {
  sampleRate: number;
  /** The samples in a render quantum. */
  quantum: number;
  channels: number;
  /** The samples by which the played outputs follow the input. */
  delay: number;
  played: string[];
  reported: ReportedOutput[];
  /** The scalar controls, in the order of their AudioParams. */
  controls: string[];
  reportInput: boolean;
}

/** One quantum of work. */
export interface Block {
  /** Counts quanta from the node's first. */
  index: number;
  /** The context's frame at index 0. */
  firstFrame: number;
  /** How often the node has been reset. */
  resets: number;
  controls: Float32Array;
  input: Float32Array[];
}

/** What became of a block. */
export interface Result {
  index: number;
  /** A quantum for each channel of each played output. NaN stands where the model has no sample to offer. */
  wet: Float32Array[];
  milliseconds: number;
  /** How often the sessions have had to start afresh. */
  recoveries: number;
}

/** Frames of a reported output, or samples of the input. */
export interface FramesReport {
  type: 'frames';
  /** An index into `Layout.reported`. One past the last is the input. */
  output: number;
  channel: number;
  /** The context's frames at the last reset, and at the last start of the sessions. */
  resetFrame: number;
  startFrame: number;
  /** The first frame's index since that start. */
  first: number;
  count: number;
  /** Holds `count` frames, and may be longer. */
  data: TypedArray;
}

/** How a node is keeping up. */
export interface NodeStats {
  /** The share of real time that the model took lately: 1 is all of it. */
  load: number;
  /** The mean time of a push lately, in milliseconds. There is one push a quantum. */
  meanPush: number;
  /** The longest push so far, in milliseconds. A worklet's clock ticks in whole ones. */
  worstPush: number;
  /** The quanta so far that took longer than they last, or that the worker returned too late to play. */
  overruns: number;
  /** How often the state was cleared because the audio output was not finite or the worker fell far behind. */
  recoveries: number;
}

/** Why a thread has stopped. */
export interface Failure {
  type: 'failed';
  code: ErrorCode;
  message: string;
}

/** To the page. A worklet has no timers, so while it starts, the page answers each `stepped` with a `step`. */
export type Report =
  FramesReport | { type: 'ready' | 'stepped' | 'pong' } | { type: 'stats'; stats: NodeStats } | Failure;

/** The `processorOptions` of the worklet. */
export interface ProcessorOptions {
  layout: Layout;
  wasm: WebAssembly.Module;
  /** The quanta that a worker has for a block. */
  headroom: number;
  timed: boolean;
}

/** From the page to the worklet. */
export type Command =
  | { type: 'run'; image: SessionImage }
  | { type: 'delegate'; port: MessagePort }
  | { type: 'set'; controls: Controls }
  | { type: 'step' | 'ping' | 'reset' | 'abandon' | 'dispose' };

/** From the page to the worker. */
export type WorkerCommand =
  | { type: 'run'; layout: Layout; wasm: WebAssembly.Module; image: SessionImage; port: MessagePort }
  | { type: 'set'; controls: Controls };

/** Silent quanta. */
export function createQuanta(count: number, { quantum }: Layout): Float32Array[] {
  return Array.from({ length: count }, () => new Float32Array(quantum));
}

/** The block before a node's first. Its controls are NaN, which leaves them as they are. */
export function createBlock(layout: Layout): Block {
  const controls = new Float32Array(layout.controls.length).fill(NaN);
  return { index: -1, firstFrame: 0, resets: 0, controls, input: createQuanta(layout.channels, layout) };
}

/** The report of an exception, which would otherwise stay in its thread. */
export function describeFailure(error: unknown): Failure {
  const code = error instanceof PulsifyError ? error.code : 'INTERNAL';
  return { type: 'failed', code, message: error instanceof Error ? error.message : String(error) };
}
