// Small models that the tests of the API share.
import { conv, recurrentSequence } from '../support/layers.js';
import { onnx, onnxModel } from '../support/onnx.js';

/** x [1, 2, T] to y [1, 3, T], with one frame of lookahead. */
export const filter = onnxModel((g) => ({
  y: g.declare(g.Tanh(conv(g, g.input('x', [1, 2, 'T']), 2, 3, [3], { pads: [1, 1] })), 'float32', [1, 3, 'T']),
}));

/** x [T, 1, 4] to y [T, 1, 5], carrying state. */
export const recurrence = onnxModel((g) => ({ y: recurrentSequence(g, 'GRU', g.input('x', ['T', 1, 4]), 4, 5) }));

/** sum = a + b and difference = a - b, all [T]. */
export const mixer = onnxModel((g) => {
  const [a, b] = [g.input('a', ['T']), g.input('b', ['T'])];
  return { sum: g.Add(a, b), difference: g.Sub(a, b) };
});

/** y = x * gain + offset, with x [1, T]. */
export const amplifier = onnxModel((g) => ({
  y: g.Add(g.Mul(g.input('x', [1, 'T']), g.input('gain', [1])), g.input('offset', [1])),
}));

/** The same model with its weights in a file at `location`. */
export function withExternalData(bytes, location) {
  const model = onnx.ModelProto.decode(bytes);
  const parts = [];
  for (const weight of model.graph.initializer) {
    const entries = { location, offset: Buffer.concat(parts).length, length: weight.rawData.length };
    parts.push(weight.rawData);
    delete weight.rawData;
    weight.dataLocation = onnx.TensorProto.DataLocation.EXTERNAL;
    weight.externalData = Object.entries(entries).map(([key, value]) => ({ key, value: String(value) }));
  }
  return { bytes: onnx.ModelProto.encode(model).finish(), data: Buffer.concat(parts) };
}
