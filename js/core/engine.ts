// Instances of the engine, and the one that a thread's models share.
import type { Bindings } from './bindings.js';
import { PulsifyError } from './errors.js';
import { Memory } from './memory.js';
import instantiate from './wasm/pulsify.js';

/** An instance of the engine, and the way that its failures become errors. */
export class Engine {
  readonly bindings: Bindings;
  readonly memory: Memory;
  readonly #stackTop: number;

  constructor(readonly compiled: WebAssembly.Module) {
    const module = { compiled, locateFile: (name: string) => name };
    try {
      instantiate(module);
      this.bindings = module as unknown as Bindings;
      this.#stackTop = this.bindings.stackSave();
    } catch (cause) {
      const reason =
        cause instanceof RangeError ? 'there is no memory for it' : 'the binary is not of this version of pulsify';
      throw new PulsifyError(cause instanceof RangeError ? 'LIMIT' : 'IO', `The engine cannot start: ${reason}.`, {
        cause,
      });
    }
    this.memory = new Memory(this.bindings);
  }

  /** The result of a call, unless it says that the call failed. */
  checked<T>(result: T | null | undefined): T {
    if (result === -1 || result == null) throw this.#takeError();
    return result;
  }

  /** Makes a call that is not on a hot path, and checks its result. */
  call<T>(body: (bindings: Bindings) => T | null | undefined): T {
    try {
      return this.checked(body(this.bindings));
    } catch (error) {
      throw this.recover(error);
    }
  }

  /** Readies the engine for the next call after anything was thrown, and returns the error to pass on. */
  recover(error: unknown): unknown {
    this.bindings.stackRestore(this.#stackTop);
    if (error instanceof WebAssembly.RuntimeError) {
      return new PulsifyError('INTERNAL', `A fault in pulsify, worth reporting: ${error.message}`, { cause: error });
    }
    // This is how the host reports a full call stack, or an array that it cannot allocate.
    if (error instanceof RangeError) {
      return new PulsifyError('LIMIT', `The model needs more than this host allows: ${error.message}`, {
        cause: error,
      });
    }
    return error;
  }

  #takeError(): PulsifyError {
    const failure = this.bindings.takeError();
    if (!failure) {
      const advice = 'Dispose of models and sessions that are not in use, or stream long inputs in chunks.';
      return new PulsifyError('LIMIT', `The engine is out of memory. ${advice}`);
    }
    const { code, message, blame } = failure;
    return new PulsifyError(code, message, blame.length > 0 ? { node: blame[0].node, op: blame[0].op, blame } : {});
  }
}

let running: Engine | undefined;

/** This thread's engine, if it has been started. */
export function runningEngine(): Engine | undefined {
  return running;
}

/** This thread's engine, started from `compiled` unless it is running already. */
export function startEngine(compiled: WebAssembly.Module): Engine {
  return (running ??= new Engine(compiled));
}
