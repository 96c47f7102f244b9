// Starting the worklet and the worker, with an error that says why when one does not.
import { PulsifyError } from '../core/errors.js';
import type { Report } from './protocol.js';

/** A thread that has not answered by now has lost its message, which some browsers do without a word. */
const START_SECONDS = 15;

const added = new WeakMap<BaseAudioContext, Promise<void>>();

/** The script of both threads. Bundlers know this form of URL, and emit the file. */
export function locateScript(override?: string | URL): string | URL {
  return override ?? new URL('./worklet.js', import.meta.url);
}

/** Loads the processor into a context, once. A failure is not remembered. */
export async function addProcessor(context: BaseAudioContext, url: string | URL): Promise<void> {
  if (!context.audioWorklet)
    throw new PulsifyError('UNSUPPORTED', 'There is no AudioWorklet here. Serve the page over HTTPS or on localhost.');
  if (!added.has(context)) added.set(context, context.audioWorklet.addModule(url));
  try {
    await added.get(context);
  } catch (cause) {
    added.delete(context);
    const advice = 'Check that it is served as JavaScript, or give its place as `workletUrl`.';
    throw new PulsifyError('IO', `Cannot load the worklet ${url.toString()}: ${String(cause)} ${advice}`, { cause });
  }
}

/** Starts the worker. */
export function spawnWorker(url: string | URL): Worker {
  try {
    return new Worker(url, { type: 'module', name: 'pulsify' });
  } catch (cause) {
    const advice = "It must come from the page's own origin: serve a copy, and give its place as `workletUrl`.";
    throw new PulsifyError('IO', `Cannot start the worker ${url.toString()}. ${advice}`, { cause });
  }
}

/** Passes on what a thread reports, and a failure for each way in which it can break without reporting. */
export function watch(thread: Worker | AudioWorkletNode, receive: (report: Report) => void): void {
  const isWorker = thread instanceof Worker;
  const port = isWorker ? thread : thread.port;
  const fail = (event: Event) =>
    receive({
      type: 'failed',
      code: 'IO',
      message: (event as ErrorEvent).message || 'Its script did not load or has crashed.',
    });
  port.onmessage = ({ data }: MessageEvent<Report>) => receive(data);
  port.onmessageerror = fail;
  thread.addEventListener(isWorker ? 'error' : 'processorerror', fail);
}

/** Settles as `promise` does, unless the signal aborts first. */
export function unlessAborted<T>(promise: Promise<T>, signal?: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal!.reason as Error);
    signal?.addEventListener('abort', abort);
    void promise.then(resolve, reject).finally(() => signal?.removeEventListener('abort', abort));
    if (signal?.aborted) abort();
  });
}

/** A wait for a thread's `ready`, which ends with a failure if none comes. */
export class Handshake {
  readonly done: Promise<void>;
  settle!: (error?: PulsifyError) => void;

  constructor() {
    const silence = new PulsifyError('IO', `The model's thread did not answer within ${START_SECONDS} s.`);
    const timer = setTimeout(() => this.settle(silence), 1000 * START_SECONDS);
    this.done = new Promise((resolve, reject) => {
      this.settle = (error) => {
        clearTimeout(timer);
        if (error) reject(error);
        else resolve();
      };
    });
  }
}
