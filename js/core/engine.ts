import { PulsifyError } from './errors.js';
import type { Source } from './types.js';

/** Options of {@link configure}. */
export interface Configuration {
  /** The engine's binary, in place of the one that ships beside the package's code. */
  wasm?: Source | WebAssembly.Module;
}

const configuration: Configuration = {};

/** Says where the engine comes from. Call it before the first model is loaded. */
export function configure(options: Configuration): void {
  Object.assign(configuration, options);
}

/** Loads the engine, once, and returns its compiled code for `fromPortable` in another thread. */
export function loadEngine(): Promise<WebAssembly.Module> {
  return Promise.reject(new PulsifyError('UNSUPPORTED', 'The engine is not built.'));
}
