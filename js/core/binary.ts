// Finds, fetches and compiles the engine's binary.
import { runningEngine, startEngine } from './engine.js';
import { PulsifyError } from './errors.js';
import { nameOf, readSource } from './source.js';
import type { Source } from './types.js';

/** Options of {@link configure}. */
export interface Configuration {
  /** The engine's binary, in place of the one that ships beside the package's code. */
  wasm?: Source | WebAssembly.Module;
}

const WASM_MAGIC = [0x00, 0x61, 0x73, 0x6d];

// prettier-ignore
const RELAXED_SIMD_PROBE = [
  ...WASM_MAGIC, 1, 0, 0, 0,
  1, 6, 1, 0x60, 1, 0x7b, 1, 0x7b, // type: v128 -> v128
  3, 2, 1, 0, // one function of that type
  10, 13, 1, 11, 0, 0x20, 0, 0x20, 0, 0x20, 0, 0xfd, 0x85, 0x02, 0x0b, // f32x4.relaxed_madd(x, x, x)
];

let chosen: Configuration['wasm'];
let loading: Promise<WebAssembly.Module> | undefined;

/** Says where the engine comes from. It has no effect once the first model is loaded. */
export function configure({ wasm }: Configuration): void {
  chosen = wasm;
}

/** Loads the engine, once, and returns its compiled code, with which `fromPortable` starts it in another thread. */
export async function loadEngine(): Promise<WebAssembly.Module> {
  if (!runningEngine()) {
    loading ??= compile(chosen ?? shippedBinary()).finally(() => (loading = undefined));
    startEngine(await loading);
  }
  return runningEngine()!.compiled;
}

function shippedBinary(): URL {
  try {
    // Bundlers find the files by these two expressions.
    return WebAssembly.validate(new Uint8Array(RELAXED_SIMD_PROBE))
      ? new URL('./wasm/pulsify-relaxed.wasm', import.meta.url)
      : new URL('./wasm/pulsify.wasm', import.meta.url);
  } catch (cause) {
    const where = 'as in a worklet or a bundle that is not an ES module';
    throw new PulsifyError('IO', `The engine's binary has no URL here, ${where}. Give it to configure({ wasm }).`, {
      cause,
    });
  }
}

async function compile(source: Source | WebAssembly.Module): Promise<WebAssembly.Module> {
  if (Object.prototype.toString.call(source) === '[object WebAssembly.Module]') return source;
  const bytes = await readSource(source as Source);
  const name = nameOf(source as Source);
  if (!WASM_MAGIC.every((byte, i) => bytes[i] === byte)) {
    const advice =
      'A server may have answered with a page in its place. Serve the file, or name it with configure({ wasm }).';
    throw new PulsifyError('IO', `The engine's binary, ${name}, is not WebAssembly. ${advice}`);
  }
  try {
    return await WebAssembly.compile(bytes as BufferSource);
  } catch (cause) {
    const needs =
      "It needs WebAssembly with SIMD and exceptions, and 'wasm-unsafe-eval' under a content security policy";
    throw new PulsifyError(
      'UNSUPPORTED',
      `The engine, ${name}, does not compile here. ${needs}. ${(cause as Error).message}`,
      { cause },
    );
  }
}
