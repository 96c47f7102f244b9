/// <reference lib="esnext.disposable" preserve="true" />

/** An element type, named as in onnxruntime. `bool` is held in a Uint8Array, and `float16` as bits in a Uint16Array. */
export type TensorType =
  | 'float32'
  | 'float64'
  | 'float16'
  | 'int8'
  | 'uint8'
  | 'int16'
  | 'uint16'
  | 'int32'
  | 'uint32'
  | 'int64'
  | 'uint64'
  | 'bool';

/** The arrays that hold a tensor's values. */
export type TypedArray =
  | Float32Array
  | Float64Array
  | Int8Array
  | Uint8Array
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | BigInt64Array
  | BigUint64Array;

/** Values in row-major order. An onnxruntime tensor is one too. */
export interface Tensor {
  type: TensorType;
  dims: readonly number[];
  data: TypedArray;
}

/** Tensors by name. */
export type Tensors = Record<string, Tensor>;

/** Where bytes come from. A string is a path in Node (or an http(s) URL), and a URL elsewhere. */
export type Source = string | URL | Uint8Array | ArrayBuffer | Blob | Response;

/** How to follow or stop a download. */
export interface TransferOptions {
  signal?: AbortSignal;
  /** Called with the bytes so far, and their total where it is known. */
  onProgress?: (loaded: number, total?: number) => void;
}

/** Options of `loadModel`. */
export interface LoadOptions extends TransferOptions {
  /** Cuts the graph: these inner tensors become its inputs. For TensorFlow, `name` or `name:1`. */
  inputs?: string[];
  /** Weight files by the location that the model gives. By default they are looked for beside its path or URL. */
  externalData?: Record<string, Source>;
  /** The rate of the audio that the model takes, in Hz. */
  sampleRate?: number;
}

/** An input or output of a model. A dim that is left open is a name. */
export interface ValueInfo {
  name: string;
  type: TensorType;
  dims: (number | string)[];
}

/** A streamed input. */
export interface StreamInput {
  name: string;
  type: TensorType;
  /** The time axis. */
  axis: number;
  /** The dims of a chunk, with -1 on the time axis. */
  dims: number[];
}

/** A streamed output. */
export interface StreamOutput extends StreamInput {
  /** `out` frames come out for every `in` frames that go in. */
  rate: { in: number; out: number };
  /** Frame i is out once i * rate.in / rate.out + 1 + latency input frames are in. */
  latency: number;
  /** How many input frames one output frame depends on; Infinity when state is carried. */
  receptiveField: number;
}

/** An input that is not streamed but may change. */
export interface ControlInfo {
  name: string;
  type: TensorType;
  dims: number[];
}

/** Values of the inputs that are not streamed but may change. */
export type Controls = Record<string, Tensor | number>;

/** Options of both `pulsify` and `stepwise`. */
export interface StreamOptions {
  /** Fixes an input's open dims, state inputs too; -1 on a time axis. By default a batch is 1. */
  dims?: Record<string, readonly number[]>;
  /** Inputs that never change, such as a sample rate or an RNN's first state. */
  constants?: Record<string, Tensor | number | bigint>;
  /** Inputs that are not streamed but may change, such as a gain, with their first values. */
  controls?: Controls;
  /** Returns these outputs, and drops what neither they nor the state need. */
  outputs?: string[];
  /** The frames per push to tune for. Any size still works. */
  pulse?: number;
}

/** Options of `Model.pulsify`. */
export interface PulsifyOptions extends StreamOptions {
  /** Each streamed input's time axis. It is found when only one reading is possible. */
  axis?: Record<string, number>;
}

/** Options of `Model.stepwise`. */
export interface StepwiseOptions extends StreamOptions {
  /** Maps each state input to the output that feeds it. Pairs are found when only one reading is possible. */
  state?: Record<string, string>;
}

/** Options of `Model.run`. */
export interface RunOptions {
  /** Returns these outputs, and computes only what they need. */
  outputs?: string[];
}

/** One prepared kernel call, as `PulsedModel.profile` times it. */
export interface ProfileEntry {
  node: string;
  op: string;
  kernel: string;
  /** The mean time in one push. */
  microseconds: number;
  /** The multiplications in one push. */
  multiplies: number;
}

/** A model as plain data, which `postMessage` can carry to a worker or a worklet. */
export interface PortableModel {
  bytes: Uint8Array;
  externalData?: Record<string, Uint8Array>;
  /** The tensors at which the graph is cut. */
  inputs?: string[];
  sampleRate?: number;
}

/** Owns memory in the engine. Disposing a parent first, disposing twice or forgetting to is harmless. */
export interface Handle extends Disposable {
  /** Frees the memory now. Any later use throws `DISPOSED`. */
  dispose(): void;
}

/** A loaded model, which runs whole or becomes a stream. */
export interface Model extends Handle {
  readonly inputs: readonly ValueInfo[];
  readonly outputs: readonly ValueInfo[];
  /** How many nodes of each operator the file has. */
  readonly operators: Readonly<Record<string, number>>;
  /** The file's own notes. `sample_rate` among them gives `sampleRate` its default. */
  readonly metadata: Readonly<Record<string, string>>;
  /** How many plans `run` is keeping for the shapes that it has seen. */
  readonly cachedPlans: number;
  /** The rate of the audio that the model takes, where it is known. */
  readonly sampleRate?: number;
  /** Runs the model on whole inputs. The results belong to the caller. */
  run(inputs: Tensors, options?: RunOptions): Tensors;
  /** Derives a stream from an offline model, or throws `NOT_STREAMABLE` with the nodes to blame. */
  pulsify(options?: PulsifyOptions): PulsedModel;
  /** Makes a stream of a model exported as one step. Chunks have a new first axis that counts steps. */
  stepwise(options?: StepwiseOptions): PulsedModel;
  /** A copy from which `fromPortable` rebuilds the model in another thread. Its buffers can be transferred. */
  toPortable(): PortableModel;
}

/** A model prepared for streaming: the plan and the weights that its sessions share. */
export interface PulsedModel extends Handle {
  readonly inputs: readonly StreamInput[];
  readonly outputs: readonly StreamOutput[];
  readonly controls: readonly ControlInfo[];
  /** Of a stepwise model: each state input, with the output that feeds it. */
  readonly state: Readonly<Record<string, string>>;
  /** The memory that one session takes. */
  readonly stateBytes: number;
  /** Starts a stream. */
  createSession(): Session;
  /** Times each kernel call in a push of `frames` frames, over about `repeats` pushes. */
  profile(frames: number, repeats: number): ProfileEntry[];
}

/** One stream. Everything that `push` and then `flush` return, joined in time, equals `run` on the whole input. */
export interface Session extends Handle {
  /** Takes any number of frames and returns what they determine. A bare array serves one input of one value a frame. */
  push(inputs: Tensors | Float32Array): Tensors;
  /** Ends the input and returns the rest of the output. */
  flush(): Tensors;
  /** Changes controls, from the next frame pushed. */
  set(controls: Controls): void;
  /** Like `push`, but keeps the output for `read` and allocates nothing. A bare array holds frames end to end. */
  write(inputs: Tensors | Float32Array): void;
  /** Moves as many waiting frames of an output as fit into an array, end to end, and returns their count. */
  read(output: string, into: TypedArray): number;
  /** Returns to the start of a stream. */
  reset(): void;
  /** An independent session at the same point of the stream. */
  clone(): Session;
}
