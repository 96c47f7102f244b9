// pulsify as a back end of onnxruntime-common, the package that defines onnxruntime's JavaScript API and has no engine.
import type { Backend, InferenceSession, InferenceSessionHandler, SessionHandler, Tensor } from 'onnxruntime-common';
import { invalid, shown } from '../core/arguments.js';
import { loadModel } from '../core/load.js';
import type { Model, Source, Tensors, Tensor as PlainTensor, TypedArray, ValueInfo } from '../core/types.js';

type Options = InferenceSession.SessionOptions;

function metadataOf(
  { name, type, dims }: ValueInfo,
  fixed: Options['freeDimensionOverrides'] = {},
): InferenceSession.ValueMetadata {
  const shape = dims.map((dim) => (dim === '?' ? '' : Object.hasOwn(fixed, dim) ? fixed[dim] : dim));
  return { name, isTensor: true, type, shape };
}

function bytesOf({ buffer, byteOffset, byteLength }: TypedArray): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

/** Copies a result into the tensor that the caller made for it. */
function fill(name: string, target: Tensor, { type, dims, data }: PlainTensor): Tensor {
  if (target.type !== type || String(target.dims) !== String(dims)) {
    throw invalid(
      `'${name}' is ${type} ${shown(dims)}, but the tensor for it is ${target.type} ${shown(target.dims)}.`,
    );
  }
  bytesOf(target.data as TypedArray).set(bytesOf(data));
  return target;
}

class Handler implements InferenceSessionHandler {
  readonly inputNames: string[];
  readonly outputNames: string[];
  readonly inputMetadata: InferenceSession.ValueMetadata[];
  readonly outputMetadata: InferenceSession.ValueMetadata[];
  readonly #model: Model;

  constructor(model: Model, { freeDimensionOverrides }: Options) {
    this.#model = model;
    this.inputNames = model.inputs.map((input) => input.name);
    this.outputNames = model.outputs.map((output) => output.name);
    this.inputMetadata = model.inputs.map((input) => metadataOf(input, freeDimensionOverrides));
    this.outputMetadata = model.outputs.map((output) => metadataOf(output, freeDimensionOverrides));
  }

  run(feeds: SessionHandler.FeedsType, fetches: SessionHandler.FetchesType): Promise<SessionHandler.ReturnType> {
    const outputs = Object.keys(fetches);
    const results = this.#model.run(feeds as Tensors, { outputs });
    // InferenceSession makes a Tensor of each plain result.
    const values = results as SessionHandler.ReturnType;
    for (const name of outputs) if (fetches[name]) values[name] = fill(name, fetches[name], results[name]);
    return Promise.resolve(values);
  }

  dispose(): Promise<void> {
    this.#model.dispose();
    return Promise.resolve();
  }

  // onnxruntime's profiler writes a log of its own kernels. `PulsedModel.profile` is the counterpart.
  startProfiling(): void {}
  endProfiling(): void {}
}

export const backend: Backend = {
  init: () => Promise.resolve(),

  async createInferenceSessionHandler(source, options = {}) {
    const files = (options.externalData ?? []).map((file) =>
      typeof file === 'string' ? [file, file] : [file.path, file.data],
    );
    const externalData = Object.fromEntries(files) as Record<string, Source>;
    return new Handler(await loadModel(source, { externalData }), options);
  },
};
