import type { FramesEvent } from 'pulsify/web';

/** How much of the past the scope shows, in seconds. */
export const SPAN = 8;

/** One row of the scope. All rows share the audio context's clock, with the present at the right edge. */
export interface Lane {
  /** Takes frames, the first of which belongs at `time`. */
  add(event: FramesEvent, time: number): void;
  draw(now: number): void;
}

/** The values that map to the two ends of a lane. One that is not given is learnt from the values seen. */
export class Range {
  readonly #isFixed: boolean;
  #low: number;
  #high: number;

  constructor(ends?: [low: number, high: number]) {
    this.#isFixed = ends !== undefined;
    [this.#low, this.#high] = ends ?? [Infinity, -Infinity];
  }

  include(value: number): void {
    if (this.#isFixed || !Number.isFinite(value)) return;
    this.#low = Math.min(this.#low, value);
    this.#high = Math.max(this.#high, value);
  }

  /** Where a value lies, from 0 to 1. */
  place(value: number): number {
    return Math.min(1, Math.max(0, (value - this.#low) / (this.#high - this.#low) || 0));
  }
}
