import { PulsifyError } from '../core/errors.js';
import { unlessAborted } from './threads.js';

/** By the names that the Media Capture specification gives its failures. */
const REASONS: Record<string, string> = {
  NotAllowedError: "Permission to use the microphone was denied. Allow it in the browser's settings for this site.",
  NotFoundError: 'There is no microphone.',
  NotReadableError: 'The microphone cannot be opened. Another program may be using it.',
  OverconstrainedError: 'No microphone matches the device or the constraints that were asked for.',
};

/**
 * Opens a microphone, which stays on until `signal` aborts. A request for permission cannot be withdrawn, so a stream
 * that is granted after the abort is stopped as it arrives.
 */
export async function openMicrophone(constraints: MediaTrackConstraints, signal: AbortSignal): Promise<MediaStream> {
  signal.throwIfAborted();
  if (!globalThis.navigator?.mediaDevices)
    throw new PulsifyError(
      'UNSUPPORTED',
      'There is no microphone access here. Serve the page over HTTPS or on localhost.',
    );
  const granted = (stream: MediaStream) => {
    const release = () => stream.getTracks().forEach((track) => track.stop());
    if (signal.aborted) release();
    else signal.addEventListener('abort', release);
    return stream;
  };
  const refused = (cause: Error) => {
    throw new PulsifyError('IO', REASONS[cause.name] ?? `The microphone cannot be opened: ${cause.message}`, { cause });
  };
  return unlessAborted(navigator.mediaDevices.getUserMedia({ audio: constraints }).then(granted, refused), signal);
}
