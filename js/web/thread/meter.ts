import type { Layout, NodeStats, Report, Result } from '../protocol.js';

const REPORT_SECONDS = 0.5;

/** Sums up the results of blocks, and reports twice a second. */
export class Meter {
  /** How long a quantum lasts, in milliseconds. */
  readonly budget: number;
  readonly #port: MessagePort;
  readonly #stats: NodeStats = { load: 0, meanPush: 0, worstPush: 0, overruns: 0, recoveries: 0 };
  readonly #report: Report = { type: 'stats', stats: this.#stats };
  #quanta = 0;
  #pushes = 0;
  #milliseconds = 0;

  constructor({ quantum, sampleRate }: Layout, port: MessagePort) {
    this.budget = (1000 * quantum) / sampleRate;
    this.#port = port;
  }

  add({ milliseconds, recoveries }: Result): void {
    this.#pushes++;
    this.#milliseconds += milliseconds;
    this.#stats.worstPush = Math.max(this.#stats.worstPush, milliseconds);
    this.#stats.recoveries = recoveries;
  }

  addOverrun(): void {
    this.#stats.overruns++;
  }

  /** Marks the end of a quantum. */
  tick(): void {
    if (++this.#quanta * this.budget < 1000 * REPORT_SECONDS) return;
    if (this.#pushes > 0) this.#stats.meanPush = this.#milliseconds / this.#pushes;
    this.#stats.load = this.#stats.meanPush / this.budget;
    this.#port.postMessage(this.#report);
    this.#quanta = this.#pushes = this.#milliseconds = 0;
  }
}
