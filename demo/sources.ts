import { openMicrophone } from 'pulsify/web';
import clipUrl from '../assets/sample.wav?url';

/** What the page can listen to. */
export type Source = 'clip' | 'microphone' | File;

/** Starts a source in a context. A recording loops; a microphone stays on until `signal` aborts. */
export async function openSource(source: Source, context: BaseAudioContext, signal: AbortSignal): Promise<AudioNode> {
  if (source === 'microphone') {
    // The browser's own clean-up would leave the model nothing to do.
    const raw = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
    return (context as AudioContext).createMediaStreamSource(await openMicrophone(raw, signal));
  }
  const bytes = await (source === 'clip' ? await fetch(clipUrl) : source).arrayBuffer();
  const buffer = await context.decodeAudioData(bytes).catch((cause: unknown) => {
    throw new Error(`${source === 'clip' ? 'The clip' : source.name} is not audio that this browser can read.`, {
      cause,
    });
  });
  signal.throwIfAborted();
  const player = new AudioBufferSourceNode(context, { buffer, loop: true });
  player.start();
  signal.addEventListener('abort', () => player.stop());
  return player;
}
