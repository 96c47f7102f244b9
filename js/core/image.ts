// Moves sessions to another thread without building them again. They are built in an engine of their own, and a new
// engine over there takes a copy of its memory. Planning a large model takes tenths of a second; the copy, milliseconds.
import { Engine } from './engine.js';
import { PulsifyError } from './errors.js';
import { EngineSession, layoutOf, type Ports } from './session.js';
import type { PulsedModel, Session } from './types.js';

/** Copying this much into fresh pages takes about a millisecond. */
const STEP_BYTES = 1 << 20;

/** Sessions as plain data, which `postMessage` can carry. `memory` can be transferred. */
export interface SessionImage {
  memory: ArrayBuffer;
  addresses: number[];
  ports: Ports;
}

/** Copies sessions of one pulsed model, with everything else in their engine. */
export function captureSessions({ bindings }: Engine, pulsed: PulsedModel, sessions: Session[]): SessionImage {
  const { inputs, outputs, controls, stateBytes } = pulsed;
  return {
    memory: bindings.HEAPU8.buffer.slice(0, bindings.heapEnd()),
    addresses: sessions.map((session) => (session as EngineSession).address),
    ports: { inputs, outputs, controls, stateBytes },
  };
}

/**
 * The sessions of an image, in a new engine. It works in short steps, between which an audio thread can play.
 * @param compiled The binary that the sessions were built with.
 */
export function* restoreSessions(image: SessionImage, compiled: WebAssembly.Module): Generator<void, Session[]> {
  const { memory, addresses, ports } = image;
  const engine = new Engine(compiled);
  const { bindings } = engine;
  if (!bindings.growMemoryTo(memory.byteLength)) throw new PulsifyError('LIMIT', 'There is no memory for the model.');
  for (let offset = 0; offset < memory.byteLength; offset += STEP_BYTES) {
    yield;
    bindings.HEAPU8.set(new Uint8Array(memory).subarray(offset, offset + STEP_BYTES), offset);
  }
  const layout = layoutOf(ports);
  return addresses.map((address) => new EngineSession(engine, bindings.adoptSession(address), layout));
}
