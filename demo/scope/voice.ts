// The lanes of the two recipes that listen beside the main model.
import { createSegmenter } from 'pulsify/recipes';
import type { FramesEvent } from 'pulsify/web';
import { find } from '../dom.js';
import { Range } from './lane.js';
import { Trace } from './trace.js';

const SPEECH_RATE = 16000;
const LEAST_CONFIDENCE = 0.9;

/** The probability of speech, over the segments that it makes. */
export class SpeechLane extends Trace {
  readonly #segmenter = createSegmenter({ sampleRate: SPEECH_RATE, preRoll: 0.05, postRoll: 0.05, minSilence: 0.2 });
  /** The seconds that the segmenter has heard. */
  #heard = 0;

  constructor() {
    super(find('#speech canvas'), '#5fe0b7', new Range([0, 1]));
  }

  override add(event: FramesEvent, time: number): void {
    super.add(event, time);
    const origin = time - this.#heard;
    const probabilities = event.frames.data as Float32Array;
    // Only the segments' times are shown, so silence stands in for their audio.
    const audio = new Float32Array(Math.round(probabilities.length * event.frameDuration * SPEECH_RATE));
    this.#heard += audio.length / SPEECH_RATE;
    for (const found of this.#segmenter.push(audio, probabilities)) {
      if (found.type === 'start') this.segments.push({ start: origin + found.start / SPEECH_RATE });
      else this.segments.at(-1)!.end = origin + found.end / SPEECH_RATE;
    }
    find('#speech output').textContent = `${Math.round(100 * probabilities.at(-1)!)}%`;
  }
}

/** The pitch, in octaves, wherever the model is sure of it. */
export class PitchLane extends Trace {
  /** The two outputs arrive apart, and wait here for each other. */
  readonly #waiting: Record<string, { time: number; value: number }[]> = { pitch_hz: [], confidence: [] };

  constructor() {
    super(find('#pitch canvas'), '#7fb8ff', new Range([Math.log2(75), Math.log2(400)]));
  }

  override add({ output, frames, frameDuration }: FramesEvent, time: number): void {
    const { pitch_hz: pitches, confidence } = this.#waiting;
    frames.data.forEach((value, i) =>
      this.#waiting[output].push({ time: time + i * frameDuration, value: Number(value) }),
    );
    while (pitches.length > 0 && confidence.length > 0) {
      const [pitch, isVoiced] = [pitches.shift()!, confidence.shift()!.value >= LEAST_CONFIDENCE];
      this.plot(pitch.time, isVoiced ? Math.log2(pitch.value) : NaN);
      if (isVoiced) find('#pitch output').textContent = `${Math.round(pitch.value)} Hz`;
    }
  }
}
