import { invalid } from './arguments.js';
import { classOf } from './elements.js';
import { runningEngine, startEngine, type Engine } from './engine.js';
import { givenFor, missingFile } from './external-data.js';
import { EngineModel } from './model.js';
import type { Model, PortableModel } from './types.js';

/**
 * Builds a model from plain data, synchronously and with nothing that a worklet lacks.
 * @param wasm What `loadEngine` returned in another thread. Not needed once this thread has its engine.
 */
export function fromPortable(portable: PortableModel, wasm?: WebAssembly.Module): Model {
  const engine = wasm ? startEngine(wasm) : runningEngine();
  if (!engine)
    throw invalid('This thread has no engine yet. Await loadEngine(), or pass its result from another thread.');
  if (classOf(portable?.bytes) !== 'Uint8Array') throw invalid('fromPortable takes what Model.toPortable returns.');
  return openIn(engine, portable);
}

/** Builds a model in one particular engine. */
export function openIn(engine: Engine, portable: PortableModel): Model {
  const model = new EngineModel(engine, portable);
  try {
    for (const [file, location] of model.externalFiles.entries()) {
      const content = givenFor(location, portable.externalData);
      if (!content) throw missingFile(location, 'It was not given.');
      model.attach(file, content);
    }
    return model;
  } catch (error) {
    model.dispose();
    throw error;
  }
}
