// Layers with random weights, for the graphs of `onnxModel`. Wires carry no shape, so callers give the channel counts.

const GATES = { RNN: 1, GRU: 3, LSTM: 4 };

/** A convolution with a bias. `kernel` has a size for each spatial axis. */
export function conv(g, x, inputs, outputs, kernel, attributes = {}) {
  const weights = g.weights([outputs, inputs / (attributes.group ?? 1), ...kernel]);
  return g.Conv(x, weights, g.weights([outputs]), attributes);
}

export function convTranspose(g, x, inputs, outputs, kernel, attributes = {}) {
  const weights = g.weights([inputs, outputs / (attributes.group ?? 1), ...kernel], 1 / Math.sqrt(inputs));
  return g.ConvTranspose(x, weights, g.weights([outputs]), attributes);
}

/** A product with a matrix, and a bias, on the last axis. */
export const dense = (g, x, inputs, outputs) =>
  g.Add(g.MatMul(x, g.weights([inputs, outputs], Math.sqrt(3 / inputs))), g.weights([outputs]));

export function batchNorm(g, x, channels) {
  const [scale, bias, mean] = [1, 0.5, 0.5].map((size) => g.weights([channels], size));
  return g.BatchNormalization(x, scale, bias, mean, g.Add(g.weights([channels]), 1));
}

export const layerNorm = (g, x, channels) =>
  g.LayerNormalization(x, g.weights([channels], 1), g.weights([channels]), { epsilon: 0.01 });

/** RNN, GRU or LSTM over [steps, batch, inputs], from the `first` states. Returns all of the operator's outputs. */
export function recurrent(g, op, x, inputs, hidden, { first = [], ...attributes } = {}) {
  const [directions, rows] = [attributes.direction === 'bidirectional' ? 2 : 1, GATES[op] * hidden];
  const weights = [[rows, inputs], [rows, hidden], [2 * rows]].map((dims) =>
    g.weights([directions, ...dims], 1 / Math.sqrt(Math.max(inputs, hidden))),
  );
  const states = first.length > 0 ? [null, ...first] : [];
  return g[op](x, ...weights, ...states, { hidden_size: hidden, outputs: op === 'LSTM' ? 3 : 2, ...attributes });
}

/** The same in one direction, as [steps, batch, hidden]. */
export const recurrentSequence = (g, ...layer) => g.Squeeze(recurrent(g, ...layer)[0], [1]);

/** The length of an axis, as an int64 scalar. */
export const lengthOf = (g, x, axis) => g.Gather(g.Shape(x), BigInt(axis));

/** 0, 1, 2, ... along an axis of `x`, as int64. */
export const positions = (g, x, axis) => g.Range(0n, lengthOf(g, x, axis), 1n);

/** [T, T], true where frame i may look at frame j: from `behind` frames before it to `ahead` frames after. */
export function bandMask(g, x, axis, behind, ahead) {
  const index = positions(g, x, axis);
  const offset = g.Sub(g.Unsqueeze(index, [1]), g.Unsqueeze(index, [0]));
  return g.And(g.LessOrEqual(offset, BigInt(behind)), g.GreaterOrEqual(offset, BigInt(-ahead)));
}

/** Queries, keys and values as [batch, heads, T, size], from [batch, T, heads * size]. */
export function attentionHeads(g, x, heads, size) {
  const project = () => g.Reshape(dense(g, x, heads * size, heads * size), [0, 0, heads, size]);
  return [0, 1, 2].map(() => g.Transpose(project(), { perm: [0, 2, 1, 3] }));
}

/** Self-attention over [batch, T, heads * size]. `mask` changes the scores before the softmax. */
export function attention(g, x, heads, size, mask = (scores) => scores) {
  const [queries, keys, values] = attentionHeads(g, x, heads, size);
  const scores = g.Div(g.MatMul(queries, g.Transpose(keys, { perm: [0, 1, 3, 2] })), Math.sqrt(size));
  const mixed = g.MatMul(g.Softmax(mask(scores), { axis: -1 }), values);
  return g.Reshape(g.Transpose(mixed, { perm: [0, 2, 1, 3] }), [0, 0, heads * size]);
}
