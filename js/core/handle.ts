import type { RawHandle } from './bindings.js';
import { PulsifyError } from './errors.js';
import type { Handle } from './types.js';

interface Owned {
  raw: RawHandle;
  bytes: number;
}

/** More than V8 lets memory outside its heap grow between two full collections. */
const PRESSURE_BYTES = 80 << 20;
const BYTES_PER_NUDGE = 32 << 20;

let liveBytes = 0;
let nudgeAt = BYTES_PER_NUDGE;

function release({ raw, bytes }: Owned): void {
  raw.delete();
  liveBytes -= bytes;
  nudgeAt = Math.min(nudgeAt, liveBytes + BYTES_PER_NUDGE);
}

const forgotten = new FinalizationRegistry(release);

/** The collector cannot see what small handles hold in the engine. A buffer that is never touched makes it look. */
function nudgeCollector(): void {
  nudgeAt = liveBytes + BYTES_PER_NUDGE;
  try {
    new ArrayBuffer(PRESSURE_BYTES);
  } catch {
    // A host that is short of memory has collected before it gave up.
  }
}

/** Lets the finalizers of forgotten handles run, if there may be many: they wait for a turn of the event loop. */
export async function reclaim(): Promise<void> {
  if (liveBytes < BYTES_PER_NUDGE || typeof setTimeout === 'undefined') return;
  await new Promise((resolve) => setTimeout(resolve));
}

/** Owns an object in the engine, until it is disposed of or collected. */
export abstract class Owner<Raw extends RawHandle> implements Handle {
  #owned?: Owned;
  readonly #kind: string;

  /** @param bytes Roughly what the object holds in the engine. */
  constructor(raw: Raw, kind: string, bytes: number) {
    this.#owned = { raw, bytes };
    this.#kind = kind;
    forgotten.register(this, this.#owned, this.#owned);
    liveBytes += bytes;
    if (liveBytes > nudgeAt && liveBytes > 2 * bytes) nudgeCollector();
  }

  protected get raw(): Raw {
    if (!this.#owned) throw new PulsifyError('DISPOSED', `This ${this.#kind} has been disposed of.`);
    return this.#owned.raw as Raw;
  }

  dispose(): void {
    if (!this.#owned) return;
    forgotten.unregister(this.#owned);
    release(this.#owned);
    this.#owned = undefined;
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
