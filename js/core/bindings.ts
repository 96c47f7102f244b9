// What the C++ under wasm/ exports. A call that fails returns -1, null or undefined, and `takeError` says why.
import type { Blame, ErrorCode } from './errors.js';
import type { ControlInfo, ProfileEntry, StreamOutput, ValueInfo } from './types.js';

/** A description in which the element type is the engine's number for it. */
type Numbered<T> = Omit<T, 'type'> & { type: number };

export interface RawTensor {
  type: number;
  dims: readonly number[];
  bytes: Uint8Array;
}

export interface RawOptions {
  dims: [string, readonly number[]][];
  constants: [string, RawTensor][];
  controls: [string, RawTensor][];
  axis: [string, number][];
  state?: [string, string][];
  outputs?: string[];
  pulse: number;
}

export interface RawHandle {
  delete(): void;
}

export interface RawModel extends RawHandle {
  describe(): {
    inputs: Numbered<ValueInfo>[];
    outputs: Numbered<ValueInfo>[];
    operators: [string, number][];
    metadata: [string, string][];
    externalFiles: string[];
  };
  attach(file: number, content: Uint8Array): number;
  copyFile(): Uint8Array;
  copyExternal(file: number): Uint8Array;
  input(index: number): number;
  select(outputs: number[]): number;
  run(): number;
  result(index: number): number;
  stream(options: RawOptions, stepwise: boolean): RawStream | null;
  statePairs(options: RawOptions): [string, string][] | undefined;
  cachedPlans(): number;
}

export interface RawStream extends RawHandle {
  describe(): {
    inputs: Numbered<StreamOutput>[];
    outputs: Numbered<StreamOutput>[];
    controls: Numbered<ControlInfo>[];
    stateBytes: number;
  };
  profile(frames: number, repeats: number): ProfileEntry[] | undefined;
  createSession(): RawSession | null;
}

export interface RawSession extends RawHandle {
  fork(): RawSession | null;
  write(frames: number, framewise: boolean): number;
  flush(): number;
  reset(): number;
  ready(output: number): number;
  readTensor(output: number, frames: number): number;
  readFrames(output: number, frames: number): number;
  setControl(control: number): number;
}

export interface Bindings {
  /** Replaced whenever the memory grows. */
  HEAPU8: Uint8Array<ArrayBuffer>;
  stackSave(): number;
  stackRestore(pointer: number): void;
  /** Undefined when memory ran out. */
  takeError(): { code: ErrorCode; message: string; blame: Blame[] } | undefined;
  /** Where a tensor's type, rank and dims are passed, as doubles. */
  headerAddress(): number;
  stage(slot: number, bytes: number): number;
  floatToHalf(value: number): number;
  heapEnd(): number;
  growMemoryTo(bytes: number): boolean;
  addressOfSession(session: RawSession): number;
  adoptSession(address: number): RawSession;
  openModel(bytes: Uint8Array, cut: string[]): RawModel | null;
}
