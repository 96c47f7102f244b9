import { PulsifyError } from '../core/errors.js';
import { SampleQueue } from './sample-queue.js';

/** Options of {@link createSegmenter}. Durations are in seconds. */
export interface SegmenterOptions {
  /** The rate of the audio, in Hz. */
  sampleRate: number;
  /** The samples that each probability stands for, not always a whole number. Default: 32 ms, as in `silero-vad`. */
  hop?: number;
  /** Speech starts at this probability. Default: 0.5. */
  threshold?: number;
  /** A pause starts below this one. Default: 70% of `threshold`. */
  endThreshold?: number;
  /** Kept before the speech, as far as the last utterance leaves room. Default: 0.3. */
  preRoll?: number;
  /** Kept after the speech; at most `minSilence` of it. Default: 0.1. */
  postRoll?: number;
  /** A sound with less speech than this raises no event. Default: 0.09. */
  minSpeech?: number;
  /** A shorter pause does not end an utterance. Default: 0.5. */
  minSilence?: number;
  /** An utterance is cut at this length, and the next starts where it ends. Default: 30. */
  maxUtterance?: number;
}

/** Positions count samples from the start of the stream. `audio` runs from `start` up to `end`. */
export type SpeechEvent =
  { type: 'start'; start: number } | { type: 'end'; start: number; end: number; audio: Float32Array };

/** Finds utterances in one stream. Each `start` is followed by its `end`, however the stream is cut into pushes. */
export interface Segmenter {
  /** Takes the next audio and the next probabilities. Either may run ahead of the other, or be empty. */
  push(audio: Float32Array, probabilities: Float32Array): SpeechEvent[];
  /** The stream has ended: ends an open utterance, and resets. */
  flush(): SpeechEvent[];
  /** Returns to the start of a stream, and drops an open utterance. */
  reset(): void;
}

/** The options with their defaults, and with durations in samples. */
type Settings = Required<Omit<SegmenterOptions, 'sampleRate'>>;

interface Utterance {
  start: number;
  /** The samples that were above the threshold. */
  speech: number;
  /** Whether its start event is out. */
  announced: boolean;
  /** Where the pause that it is in began. */
  pause?: number;
}

/** Turns speech probabilities into the starts and ends of utterances, with their audio. */
export function createSegmenter(options: SegmenterOptions): Segmenter {
  const settings = toSettings(options);
  let stream = new Stream(settings);
  const reset = (): void => {
    stream = new Stream(settings);
  };
  return {
    push: (audio, probabilities) => stream.push(audio, probabilities),
    flush() {
      const events = stream.flush();
      reset();
      return events;
    },
    reset,
  };
}

function toSettings(options: SegmenterOptions): Settings {
  const { sampleRate, hop = (sampleRate * 32) / 1000, threshold = 0.5, endThreshold = 0.7 * threshold } = options ?? {};
  const { preRoll = 0.3, postRoll = 0.1, minSpeech = 0.09, minSilence = 0.5, maxUtterance = 30 } = options ?? {};
  const check = (name: string, value: number, least: number, most: number): number => {
    if (typeof value === 'number' && value >= least && value <= most) return value;
    throw new PulsifyError('INVALID_INPUT', `The segmenter's ${name} must be from ${least} to ${most}, not ${value}.`);
  };
  const samples = (name: string, seconds: number, least = 0): number =>
    Math.round(check(name, seconds, least, Infinity) * sampleRate);
  check('sampleRate', sampleRate, 1, 1e6);
  return {
    hop: check('hop', hop, 1, 1e9),
    threshold: check('threshold', threshold, 0, 1),
    endThreshold: check('endThreshold', endThreshold, 0, threshold),
    preRoll: samples('preRoll', preRoll),
    postRoll: samples('postRoll', postRoll),
    minSpeech: samples('minSpeech', minSpeech),
    minSilence: samples('minSilence', minSilence),
    maxUtterance: samples('maxUtterance', maxUtterance, preRoll + Math.max(minSpeech, hop / sampleRate)),
  };
}

class Stream {
  readonly #audio = new SampleQueue();
  readonly #probabilities = new SampleQueue();
  #events: SpeechEvent[] = [];
  #utterance?: Utterance;
  /** The end of the last utterance, before which no other starts. */
  #floor = 0;

  constructor(readonly settings: Settings) {}

  push(audio: Float32Array, probabilities: Float32Array): SpeechEvent[] {
    if (!ArrayBuffer.isView(audio) || !ArrayBuffer.isView(probabilities)) {
      throw new PulsifyError('INVALID_INPUT', 'A segmenter takes two Float32Arrays: audio, then probabilities.');
    }
    this.#audio.append(audio);
    this.#probabilities.append(probabilities);
    this.#advance(false);
    this.#audio.dropBefore(this.#utterance?.start ?? this.#position(this.#probabilities.start) - this.settings.preRoll);
    return this.#events.splice(0);
  }

  flush(): SpeechEvent[] {
    this.#advance(true);
    const pause = this.#utterance?.pause ?? Infinity;
    this.#close(Math.min(pause + this.settings.postRoll, this.#audio.end));
    return this.#events;
  }

  #position(frame: number): number {
    return Math.round(frame * this.settings.hop);
  }

  /** Handles each frame whose audio is all in. At the end of the stream, a part of it is enough. */
  #advance(ended: boolean): void {
    for (let frame = this.#probabilities.start; frame < this.#probabilities.end; frame++) {
      const [from, to] = [this.#position(frame), this.#position(frame + 1)];
      if (ended ? from >= this.#audio.end : to > this.#audio.end) return;
      this.#handle(this.#probabilities.at(frame), from, Math.min(to, this.#audio.end));
      this.#probabilities.dropBefore(frame + 1);
    }
  }

  #handle(probability: number, from: number, to: number): void {
    const { threshold, endThreshold, preRoll, postRoll, minSpeech, minSilence, maxUtterance } = this.settings;
    if (probability >= threshold) {
      this.#utterance ??= { start: Math.max(from - preRoll, this.#floor), speech: 0, announced: false };
      this.#utterance.speech += to - from;
      this.#utterance.pause = undefined;
    }
    const utterance = this.#utterance;
    if (!utterance) return;
    // A NaN counts as silence.
    if (!(probability >= endThreshold)) utterance.pause ??= from;
    if (utterance.speech >= minSpeech) this.#announce(utterance);

    const { pause, start } = utterance;
    const limit = start + maxUtterance;
    if (pause !== undefined && (to - pause >= minSilence || to > limit)) {
      this.#close(Math.min(pause + Math.min(postRoll, minSilence), limit, to));
    } else if (to > limit) {
      this.#close(limit);
      this.#utterance = { start: limit, speech: utterance.speech, announced: false };
      if (utterance.announced) this.#announce(this.#utterance);
    }
  }

  #announce(utterance: Utterance): void {
    if (!utterance.announced) this.#events.push({ type: 'start', start: utterance.start });
    utterance.announced = true;
  }

  #close(end: number): void {
    if (this.#utterance?.announced) {
      const { start } = this.#utterance;
      this.#events.push({ type: 'end', start, end, audio: this.#audio.copy(start, end) });
      this.#floor = end;
    }
    this.#utterance = undefined;
  }
}
