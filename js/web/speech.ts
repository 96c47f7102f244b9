import { PulsifyError } from '../core/errors.js';
import type { Session } from '../core/types.js';
import { pipeline } from '../pipeline/index.js';
import { createSegmenter, type SegmenterOptions, type SpeechEvent } from '../recipes/index.js';
import type { FramesEvent } from './events.js';
import type { PulsifyNode } from './node.js';

/** A stretch of speech. Times are in seconds on the context's clock. */
export interface Utterance {
  start: number;
  end: number;
  audio: Float32Array;
  /** The rate of `audio`, which is the model's. */
  sampleRate: number;
}

/** How `listen` finds speech, and whom it tells. */
export interface SpeechOptions {
  onSpeechStart?: (speech: { start: number }) => void;
  onSpeechEnd?: (utterance: Utterance) => void;
  /** The output that holds the probability of speech. By default, the only one with one value a frame. */
  probability?: string;
  /** Thresholds and durations, as `createSegmenter` takes them. */
  segmenter?: Omit<SegmenterOptions, 'sampleRate' | 'hop'>;
}

const NOTHING = new Float32Array();

/**
 * Finds utterances in the events of a node that reports its input, until `signal` aborts.
 * Returns a function that ends the open utterance and waits for the node's next stream.
 */
export async function followSpeech(
  node: PulsifyNode,
  options: SpeechOptions,
  signal: AbortSignal,
): Promise<() => void> {
  const sampleRate = node.modelRate;
  const { name, frameDuration } = findProbability(node, options.probability);
  const segmenter = createSegmenter({ ...options.segmenter, sampleRate, hop: frameDuration * sampleRate });
  const resampler = await openResampler(node.context.sampleRate, sampleRate);
  /** The context's time at the start of the stream that is being followed. */
  let origin: number | undefined;

  const announce = (events: SpeechEvent[], zero: number) => {
    for (const event of events) {
      const start = zero + event.start / sampleRate;
      if (event.type === 'start') options.onSpeechStart?.({ start });
      else options.onSpeechEnd?.({ start, end: zero + event.end / sampleRate, audio: event.audio, sampleRate });
    }
  };
  const hear = (event: FramesEvent) => {
    if (event.channel !== 0) return;
    if (event.type === 'input' && event.time === 0) {
      finish();
      origin = event.contextTime;
    }
    if (origin === undefined) return;
    const values = event.frames.data as Float32Array;
    if (event.type === 'input')
      announce(segmenter.push(resampler.push(values).resampled.data as Float32Array, NOTHING), origin);
    else if (event.output === name) announce(segmenter.push(NOTHING, values), origin);
  };
  const finish = () => {
    if (origin === undefined) return;
    const [events, zero] = [segmenter.flush(), origin];
    origin = undefined;
    resampler.reset();
    announce(events, zero);
  };

  node.addEventListener('input', hear, { signal });
  node.addEventListener('frames', hear, { signal });
  signal.addEventListener('abort', () => {
    finish();
    resampler.dispose();
  });
  return finish;
}

function findProbability({ frameOutputs }: PulsifyNode, wanted?: string): { name: string; frameDuration: number } {
  const scalars = frameOutputs.filter(({ type, frameDims }) => type === 'float32' && frameDims.every((n) => n === 1));
  const found = scalars.filter(({ name }) => name === (wanted ?? name));
  if (found.length === 1) return found[0];
  const names = scalars.map(({ name }) => `"${name}"`).join(', ') || 'none';
  const advice = 'Use a model such as "silero-vad", or name the output as `probability`.';
  throw new PulsifyError(
    'INVALID_INPUT',
    `Finding speech needs one output with a value a frame; the model has ${names}. ${advice}`,
  );
}

async function openResampler(from: number, to: number): Promise<Session> {
  const model = await pipeline((p) => ({ resampled: p.resample(p.input('audio'), { from, to }) }));
  const pulsed = model.pulsify();
  const session = pulsed.createSession();
  pulsed.dispose();
  model.dispose();
  return session;
}
