import { PulsifyError } from '../core/errors.js';
import { PulsifyNode } from './node.js';
import type { NodeOptions, Playable } from './options.js';

/** Options of {@link denoiseTrack}. */
export interface TrackOptions extends NodeOptions {
  /** Any model from audio to audio. Default: the built-in `denoise`. */
  model?: Playable;
}

/** A track whose audio comes from a node. Its `stop` also frees that node, and leaves the source track alive. */
export type ProcessedTrack = MediaStreamTrack & { readonly node: PulsifyNode };

/** A context at the device's rate that waits for `feed`. It closes when `signal` aborts, and so disposes its nodes. */
export function openContext(signal: AbortSignal): AudioContext {
  signal.throwIfAborted();
  const context = new AudioContext();
  context.suspend().catch(() => {});
  signal.addEventListener('abort', () => context.state !== 'closed' && void context.close());
  return context;
}

/** Plays a live audio track into a node, and calls `onEnded` if it ends before `signal` aborts. */
export function feed(
  track: MediaStreamTrack | undefined,
  node: AudioNode,
  onEnded: () => void,
  signal: AbortSignal,
): void {
  if (track?.kind !== 'audio' || track.readyState !== 'live')
    throw new PulsifyError('INVALID_INPUT', 'There is no live audio track to take the sound from.');
  const context = node.context as AudioContext;
  const source = context.createMediaStreamSource(new MediaStream([track]));
  source.connect(node);
  track.addEventListener('ended', onEnded, { signal });
  signal.addEventListener('abort', () => source.disconnect());
  // Not awaited: it stays pending until the page may play audio, and rejects if the context closes first.
  context.resume().catch(() => {});
}

/** Turns a track into a denoised one, such as `RTCPeerConnection.addTrack` takes. It ends when its source does. */
export async function denoiseTrack(source: MediaStreamTrack, options: TrackOptions = {}): Promise<ProcessedTrack> {
  const life = new AbortController();
  try {
    const context = openContext(life.signal);
    const node = await PulsifyNode.create(context, options.model ?? 'denoise', options);
    if (node.audioOutputs.length === 0) throw new PulsifyError('INVALID_INPUT', 'The model has no audio output.');
    const destination = new MediaStreamAudioDestinationNode(context, { channelCount: node.channelCount });
    const [track] = destination.stream.getAudioTracks();
    const stop = () => {
      MediaStreamTrack.prototype.stop.call(track);
      life.abort();
    };
    const end = () => {
      stop();
      track.dispatchEvent(new Event('ended'));
    };
    node.connect(destination);
    feed(source, node, end, life.signal);
    return Object.assign(track, { node, stop });
  } catch (error) {
    life.abort();
    throw error;
  }
}
