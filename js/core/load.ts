import { loadEngine } from './binary.js';
import { startEngine } from './engine.js';
import { PulsifyError } from './errors.js';
import { besideModel, givenFor, missingFile } from './external-data.js';
import { reclaim } from './handle.js';
import { EngineModel } from './model.js';
import { readSource } from './source.js';
import type { LoadOptions, Model, Source, TransferOptions } from './types.js';

/** Loads an ONNX model or a frozen TensorFlow graph, told apart by their bytes. */
export async function loadModel(source: Source, options: LoadOptions = {}): Promise<Model> {
  const { inputs, sampleRate, externalData, signal, onProgress } = options ?? {};
  let done = 0;
  const transfer: TransferOptions = {
    signal,
    onProgress: onProgress && ((loaded, total) => onProgress(done + loaded, total && done + total)),
  };
  const [bytes, compiled] = await Promise.all([readSource(source, transfer), loadEngine(), reclaim()]);
  signal?.throwIfAborted();
  done += bytes.length;

  const model = new EngineModel(startEngine(compiled), { bytes, inputs, sampleRate });
  try {
    for (const [file, location] of model.externalFiles.entries()) {
      const given = givenFor(location, externalData);
      const content = await (given ? readSource(given, transfer) : readBeside(location, source, transfer));
      done += content.length;
      model.attach(file, content);
    }
    return model;
  } catch (error) {
    model.dispose();
    throw error;
  }
}

async function readBeside(location: string, model: Source, transfer: TransferOptions): Promise<Uint8Array> {
  const url = await besideModel(location, model);
  try {
    return await readSource(url, transfer);
  } catch (error) {
    throw error instanceof PulsifyError && error.code === 'IO'
      ? missingFile(location, `${error.message}.`, error.cause)
      : error;
  }
}
