import type { Layout } from '../protocol.js';

const FADE_SECONDS = 0.01;

/** Plays the model's output, or the input delayed to match it: on request, and wherever the model has none. */
export class Mixer {
  /** Each channel's latest input, in a ring. */
  readonly #dry: Float32Array[];
  /** The share of the wet signal in each channel of each output; NaN until the first quantum sets it. */
  readonly #gains: Float32Array;
  readonly #step: number;
  #head = 0;

  constructor({ channels, played, quantum, sampleRate }: Layout, latency: number) {
    this.#dry = Array.from({ length: channels }, () => new Float32Array(latency + quantum));
    this.#gains = new Float32Array(Math.max(1, played.length) * channels).fill(NaN);
    this.#step = 1 / (FADE_SECONDS * sampleRate);
  }

  mix(input: Float32Array[], wet: Float32Array[] | undefined, bypass: boolean, outputs: Float32Array[][]): void {
    const channels = input.length;
    for (let channel = 0; channel < channels; channel++) {
      const ring = this.#dry[channel];
      const samples = input[channel];
      for (let i = 0; i < samples.length; i++) ring[(this.#head + i) % ring.length] = samples[i];
    }
    // The oldest sample in a ring, which is the next to be overwritten, is the one due now.
    this.#head = (this.#head + input[0].length) % this.#dry[0].length;
    for (let output = 0; output < outputs.length; output++)
      for (let channel = 0; channel < channels; channel++) {
        const lane = output * channels + channel;
        this.#fade(lane, this.#dry[channel], wet?.[lane], bypass ? 0 : 1, outputs[output][channel]);
      }
  }

  #fade(lane: number, ring: Float32Array, wet: Float32Array | undefined, target: number, out: Float32Array): void {
    let gain = Number.isNaN(this.#gains[lane]) ? target : this.#gains[lane];
    for (let i = 0; i < out.length; i++) {
      const dry = ring[(this.#head + i) % ring.length];
      if (wet === undefined || Number.isNaN(wet[i])) {
        gain = 0;
        out[i] = dry;
      } else {
        gain = target ? Math.min(1, gain + this.#step) : Math.max(0, gain - this.#step);
        out[i] = gain * wet[i] + (1 - gain) * dry;
      }
    }
    this.#gains[lane] = gain;
  }
}
