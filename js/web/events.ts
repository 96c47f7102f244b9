import type { PulsifyError } from '../core/errors.js';
import type { Tensor } from '../core/types.js';
import type { FramesReport, NodeStats, ReportedOutput } from './protocol.js';

/** Consecutive frames of an output that is not audio (`frames`), or samples of the input (`input`). */
export class FramesEvent extends Event {
  /** The output's name. */
  readonly output: string;
  readonly channel: number;
  /** The frames, on a new first axis that counts them. */
  readonly frames: Tensor;
  /** Where the first frame lies in the stream, in seconds since the node started or was reset. */
  readonly time: number;
  /** The same moment on the context's clock. */
  readonly contextTime: number;
  /** The time from one frame to the next, in seconds. */
  readonly frameDuration: number;

  constructor(type: 'frames' | 'input', report: FramesReport, output: ReportedOutput, sampleRate: number) {
    super(type);
    const dims = [report.count, ...output.frameDims];
    const size = dims.reduce((a, b) => a * b);
    const offset = report.first * output.frameDuration;
    this.output = output.name;
    this.channel = report.channel;
    this.frames = { type: output.type, dims, data: report.data.slice(0, size) };
    this.time = (report.startFrame - report.resetFrame) / sampleRate + offset;
    this.contextTime = report.startFrame / sampleRate + offset;
    this.frameDuration = output.frameDuration;
  }
}

/** The events of a PulsifyNode. */
export interface PulsifyNodeEventMap extends AudioWorkletNodeEventMap {
  frames: FramesEvent;
  input: FramesEvent;
  stats: CustomEvent<NodeStats>;
  /** The model has stopped for good, and the node passes its input on. */
  error: Omit<ErrorEvent, 'error'> & { error: PulsifyError };
}
