// Turns sessions, which give their output in bursts, into a quantum out for each quantum in.
// Like everything that runs once a quantum, it loops by index and reuses its objects, so as to leave no garbage.
import { PulsifyError } from '../../core/errors.js';
import type { Controls, Session } from '../../core/types.js';
import { createQuanta, type Block, type FramesReport, type Layout, type Result } from '../protocol.js';
import { Reporter } from './reporter.js';

/** Runs blocks through a session for each channel. The sessions' own output queues serve as the delay line. */
export class Runner {
  readonly #layout: Layout;
  readonly #sessions: Session[];
  readonly #reporters: Reporter[];
  readonly #result: Result;
  readonly #controls: Record<string, number>[];
  #resets = 0;
  /** The samples still to play before the model's first, and their value. */
  #lead: number;
  #filler = 0;
  #poisoned = false;

  constructor(sessions: Session[], layout: Layout, report: (frames: FramesReport) => void) {
    const wet = createQuanta(layout.played.length * layout.channels, layout);
    this.#layout = layout;
    this.#sessions = sessions;
    this.#reporters = sessions.map((session, channel) => new Reporter(session, channel, layout, report));
    this.#result = { index: -1, wet, milliseconds: 0, recoveries: 0 };
    this.#controls = layout.controls.map((name) => ({ [name]: NaN }));
    this.#lead = layout.delay;
  }

  set(controls: Controls): void {
    for (let channel = 0; channel < this.#sessions.length; channel++) this.#sessions[channel].set(controls);
  }

  dispose(): void {
    for (const session of this.#sessions) session.dispose();
  }

  /** The result is valid until the next call. */
  process(block: Block): Result {
    const result = this.#result;
    if (result.index < 0 || block.resets !== this.#resets) this.#restart(block, true);
    else if (this.#poisoned || block.index !== result.index + 1) this.#restart(block, false);
    result.index = block.index;
    this.#follow(block.controls);

    const { played, channels, quantum } = this.#layout;
    const lead = Math.min(this.#lead, quantum);
    this.#lead -= lead;
    for (let channel = 0; channel < channels; channel++) {
      const session = this.#sessions[channel];
      session.write(block.input[channel]);
      this.#reporters[channel].report(block.input[channel]);
      for (let i = 0; i < played.length; i++) this.#play(session, played[i], result.wet[i * channels + channel], lead);
    }
    return result;
  }

  /** A reset leads in with silence, as a new node does. A recovery leads in with NaN, so the dry signal plays. */
  #restart(block: Block, isReset: boolean): void {
    const frame = block.firstFrame + block.index * this.#layout.quantum;
    for (const session of this.#sessions) session.reset();
    for (const reporter of this.#reporters) reporter.restart(frame, isReset);
    this.#layout.controls.forEach((name, i) => (this.#controls[i][name] = NaN));
    this.#resets = block.resets;
    this.#lead = this.#layout.delay;
    this.#filler = isReset ? 0 : NaN;
    this.#poisoned = false;
    if (!isReset) this.#result.recoveries++;
  }

  #follow(values: Float32Array): void {
    for (let i = 0; i < values.length; i++) {
      const name = this.#layout.controls[i];
      if (Number.isNaN(values[i]) || values[i] === this.#controls[i][name]) continue;
      this.#controls[i][name] = values[i];
      this.set(this.#controls[i]);
    }
  }

  #play(session: Session, output: string, wet: Float32Array, lead: number): void {
    if (lead > 0) wet.fill(this.#filler, 0, lead);
    if (lead + session.read(output, lead > 0 ? wet.subarray(lead) : wet) < wet.length)
      throw new PulsifyError(
        'NOT_STREAMABLE',
        `Output "${output}" has stopped giving a sample for each one that goes in.`,
      );
    for (let i = lead; i < wet.length; i++) {
      if (Number.isFinite(wet[i])) continue;
      wet[i] = NaN;
      this.#poisoned = true;
    }
  }
}
