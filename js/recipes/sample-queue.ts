/** The latest part of a stream of numbers, addressed by position in the whole stream. */
export class SampleQueue {
  /** The position of the first value that is kept. */
  start = 0;
  /** The position after the last value. */
  end = 0;
  #values = new Float32Array(0);
  /** The position of `#values[0]`. */
  #origin = 0;

  append(values: Float32Array): void {
    if (this.end + values.length > this.#origin + this.#values.length) {
      const kept = this.#values.subarray(this.start - this.#origin, this.end - this.#origin);
      const needed = kept.length + values.length;
      // Half of the room stays free, so each value is moved a bounded number of times on average.
      if (2 * needed > this.#values.length) this.#values = new Float32Array(2 * needed + kept.length);
      this.#values.set(kept);
      this.#origin = this.start;
    }
    this.#values.set(values, this.end - this.#origin);
    this.end += values.length;
  }

  at(position: number): number {
    return this.#values[position - this.#origin];
  }

  copy(start: number, end: number): Float32Array {
    return this.#values.slice(start - this.#origin, end - this.#origin);
  }

  dropBefore(position: number): void {
    this.start = Math.max(this.start, Math.min(position, this.end));
  }
}
