import { loadEngine } from './engine.js';
import { PulsifyError } from './errors.js';
import { readSource } from './source.js';
import type { LoadOptions, Model, PortableModel, Source } from './types.js';

/** Loads an ONNX model or a frozen TensorFlow graph, told apart by their bytes. */
export async function loadModel(source: Source, options: LoadOptions = {}): Promise<Model> {
  const [bytes, wasm] = await Promise.all([readSource(source, options), loadEngine()]);
  return fromPortable({ bytes, inputs: options.inputs, sampleRate: options.sampleRate }, wasm);
}

/**
 * Builds a model from plain data, synchronously and with nothing that a worklet lacks.
 * @param wasm What `loadEngine` returned in another thread. Not needed once this thread has its engine.
 */
export function fromPortable(portable: PortableModel, wasm?: WebAssembly.Module): Model {
  throw new PulsifyError('UNSUPPORTED', 'The engine is not built.', { cause: { portable, wasm } });
}
