import { PulsifyError } from '../core/errors.js';
import type { FramesEvent } from './events.js';
import { openMicrophone } from './microphone.js';
import { PulsifyNode } from './node.js';
import type { NodeOptions, Playable } from './options.js';
import { followSpeech, type SpeechOptions } from './speech.js';
import { feed, openContext } from './track.js';

/** Options of {@link listen}. Aborting `signal` is the same as `stop`. */
export interface ListenOptions extends NodeOptions, SpeechOptions {
  /** A microphone, as `enumerateDevices` names it. By default the browser chooses. */
  deviceId?: string;
  /** Passed to `getUserMedia`, such as `{ noiseSuppression: false }`. */
  constraints?: MediaTrackConstraints;
  /** A stream to listen to in place of a microphone. It stays yours, and is never stopped. */
  stream?: MediaStream;
  /** Called with the frames of each output that is not audio. */
  onFrames?: (event: FramesEvent) => void;
  /** Called when the device is lost or the model fails; listening has then stopped. Default: `reportError`. */
  onError?: (error: PulsifyError) => void;
}

/** A microphone that is being listened to. */
export interface Listener extends Disposable {
  /** The node, for its stats and parameters, or to connect its output. */
  readonly node: PulsifyNode;
  readonly stream: MediaStream;
  /** Ends the open utterance and stops the callbacks. The microphone stays open. */
  pause(): Promise<void>;
  /** Listens again, with the model's state cleared. */
  resume(): Promise<void>;
  /** Ends the open utterance, releases the microphone and frees the model. */
  stop(): void;
}

/**
 * Runs a model on the microphone, and calls back with what it finds. The promise has a `stop` of its own for the time
 * before it resolves, as while permission is pending; it then rejects with an `AbortError`.
 */
export function listen(model: Playable, options: ListenOptions = {}): Promise<Listener> & Pick<Listener, 'stop'> {
  const life = new AbortController();
  options.signal?.addEventListener('abort', () => life.abort(options.signal?.reason), life);
  if (options.signal?.aborted) life.abort(options.signal.reason);

  const starting = start(model, options, life).catch((error: unknown) => {
    life.abort();
    throw error;
  });
  const stop = () => {
    starting.catch(() => {}); // Whoever stops it need not also await the rejection.
    life.abort();
  };
  return Object.assign(starting, { stop });
}

async function start(model: Playable, options: ListenOptions, life: AbortController): Promise<Listener> {
  const { signal } = life;
  const { deviceId, constraints, onFrames, onError = (error) => reportError(error) } = options;
  const wantsSpeech = Boolean(options.onSpeechStart ?? options.onSpeechEnd);
  const context = openContext(signal);
  const [stream, node] = await Promise.all([
    options.stream ?? openMicrophone({ ...constraints, ...(deviceId && { deviceId: { exact: deviceId } }) }, signal),
    PulsifyNode.create(context, model, { ...options, signal, reportInput: wantsSpeech || options.reportInput }),
  ]);
  const endSpeech = wantsSpeech ? await followSpeech(node, options, signal) : undefined;
  signal.throwIfAborted();

  let isPaused = false;
  const stop = () => life.abort();
  const fail = (error: PulsifyError) => {
    stop();
    onError(error);
  };
  const lose = () =>
    fail(new PulsifyError('IO', 'The microphone was lost: it was unplugged, or access was withdrawn.'));
  node.addEventListener('frames', (event) => isPaused || onFrames?.(event), { signal });
  node.addEventListener('error', ({ error }) => fail(error), { signal });
  feed(stream.getAudioTracks()[0], node, lose, signal);

  const setPaused = async (wanted: boolean) => {
    if (signal.aborted) throw new PulsifyError('DISPOSED', 'The listener has been stopped.');
    if (wanted === isPaused) return;
    isPaused = wanted;
    const changed = wanted ? context.suspend() : context.resume();
    if (wanted) endSpeech?.();
    else node.reset();
    await changed;
  };
  return { node, stream, pause: () => setPaused(true), resume: () => setPaused(false), stop, [Symbol.dispose]: stop };
}
