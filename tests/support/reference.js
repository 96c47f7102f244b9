// onnxruntime-web on its wasm back end and one thread: the reference for results, and the peer for speed.
import { mapValues, sliceTensor, stackTensors } from './tensors.js';

// Node's own loader, because Jest's cannot import onnxruntime's wasm glue.
const { createRequire } = process.getBuiltinModule('node:module');
export const ort = createRequire(import.meta.url)('onnxruntime-web');
ort.env.wasm.numThreads = 1;
ort.env.logLevel = 'fatal';

export const toOrt = (tensors) => mapValues(tensors, ({ type, data, dims }) => new ort.Tensor(type, data, dims));

export const openOrt = (bytes, options) =>
  ort.InferenceSession.create(bytes, { executionProviders: ['wasm'], logSeverityLevel: 4, ...options });

/** Calls `use` with a function that runs the model as written, with no graph rewritten, and then frees it. */
export async function withReference(bytes, use) {
  const session = await openOrt(bytes, { graphOptimizationLevel: 'disabled' });
  const run = async (inputs) =>
    mapValues(await session.run(toOrt(inputs), { logSeverityLevel: 4 }), ({ type, dims, data }) => ({
      type,
      dims: [...dims],
      data,
    }));
  try {
    return await use(run);
  } finally {
    await session.release();
  }
}

/** The reference's outputs for one run. */
export const runReference = (bytes, inputs) => withReference(bytes, (run) => run(inputs));

/**
 * Steps `run` by hand along the first axis of `inputs`, and stacks its outputs. `state` maps each state input to the
 * output that feeds it, and `first` holds the first state and any constants.
 */
export async function stepByHand(run, inputs, state, first) {
  const results = [];
  for (let step = 0, carried = {}; step < Object.values(inputs)[0].dims[0]; step++) {
    const frame = mapValues(inputs, (x) => ({ ...sliceTensor(x, 0, step, step + 1), dims: x.dims.slice(1) }));
    results.push(await run({ ...first, ...carried, ...frame }));
    carried = mapValues(state, (output) => results.at(-1)[output]);
  }
  return mapValues(results[0], (_, name) => stackTensors(results.map((result) => result[name])));
}
