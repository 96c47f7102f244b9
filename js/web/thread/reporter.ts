import { elementNamed } from '../../core/elements.js';
import type { Session } from '../../core/types.js';
import type { FramesReport, Layout } from '../protocol.js';

/** The input is reported this many quanta at a time, or sooner when an output's frames follow it. */
const INPUT_QUANTA = 8;

/** Sends one channel's reported outputs to the page, from buffers that `postMessage` copies. */
export class Reporter {
  readonly #session: Session;
  readonly #layout: Layout;
  readonly #send: (frames: FramesReport) => void;
  readonly #outputs: FramesReport[];
  readonly #input: FramesReport;

  constructor(session: Session, channel: number, layout: Layout, send: (frames: FramesReport) => void) {
    const empty = { type: 'frames', channel, resetFrame: 0, startFrame: 0, first: 0, count: 0 } as const;
    this.#session = session;
    this.#layout = layout;
    this.#send = send;
    this.#outputs = layout.reported.map(({ type, frameDims, frameDuration }, output) => {
      const frames = Math.ceil(layout.quantum / layout.sampleRate / frameDuration);
      return { ...empty, output, data: new (elementNamed(type)!.array)(frameDims.reduce((a, b) => a * b, frames)) };
    });
    this.#input = { ...empty, output: layout.reported.length, data: new Float32Array(INPUT_QUANTA * layout.quantum) };
  }

  /** Counts frames anew from this frame of the context. */
  restart(frame: number, isReset: boolean): void {
    this.#post(this.#input);
    for (const report of [...this.#outputs, this.#input])
      Object.assign(report, { first: 0, startFrame: frame }, isReset && { resetFrame: frame });
  }

  /** Sends what the session has made of `samples`, after the samples themselves if they are wanted. */
  report(samples: Float32Array): void {
    const input = this.#input;
    if (this.#layout.reportInput) {
      (input.data as Float32Array).set(samples, input.count);
      input.count += samples.length;
      if (input.count === input.data.length) this.#post(input);
    }
    for (let i = 0; i < this.#outputs.length; i++) {
      const output = this.#outputs[i];
      while ((output.count = this.#session.read(this.#layout.reported[i].name, output.data)) > 0) {
        this.#post(input);
        this.#post(output);
      }
    }
  }

  #post(report: FramesReport): void {
    if (report.count === 0) return;
    this.#send(report);
    report.first += report.count;
    report.count = 0;
  }
}
