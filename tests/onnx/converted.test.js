// One audio model as onnxruntime's own tools save, optimise and quantise it, against native onnxruntime's results.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { loadModel } from 'pulsify';
import { environmentWith } from '../../tools/toolchain.js';
import { onnxModel } from '../support/onnx.js';
import { expectClose, tensor } from '../support/tensors.js';

const DIMS = [1, 8, 40];

function network(g) {
  const dense = (x, from, to) => g.Add(g.MatMul(x, g.weights([from, to], Math.sqrt(3 / from))), g.weights([to]));
  const near = g.Relu(g.Conv(g.input('x', DIMS), g.weights([16, 8, 3]), g.weights([16]), { pads: [2, 0] }));
  const far = g.LeakyRelu(g.Conv(near, g.weights([16, 1, 5]), { pads: [4, 0], group: 16 }), { alpha: 0.2 });
  const mixed = g.Concat(g.Add(near, far), g.Mul(far, g.Sigmoid(far)), { axis: 1 });
  const frames = g.Transpose(g.AveragePool(mixed, { kernel_shape: [2], strides: [2] }), { perm: [2, 0, 1] });
  const states = g.LSTM(frames, g.weights([1, 64, 32], 0.3), g.weights([1, 64, 16], 0.3), g.weights([1, 128]), {
    hidden_size: 16,
  });
  const h = g.Reshape(states, [1, 20, 16]);
  const wide = dense(h, 16, 24);
  const gelu = g.Mul(g.Mul(wide, g.Add(g.Erf(g.Div(wide, Math.SQRT2)), 1)), 0.5);
  const normal = g.LayerNormalization(g.Add(h, dense(gelu, 24, 16)), g.weights([16], 1), g.weights([16]));
  const scores = g.Gemm(g.Reshape(normal, [20, 16]), g.weights([6, 16]), g.weights([6]), { transB: 1 });
  return { y: g.Softmax(g.Tanh(scores)) };
}

let folder, results;
beforeAll(() => {
  folder = fs.mkdtempSync(path.join(os.tmpdir(), 'pulsify-'));
  fs.writeFileSync(path.join(folder, 'float.onnx'), onnxModel(network));
  execFileSync('python', [path.join(import.meta.dirname, 'convert.py'), folder], { env: environmentWith('python') });
  results = JSON.parse(fs.readFileSync(path.join(folder, 'results.json')));
}, 600_000);
afterAll(() => fs.rmSync(folder, { recursive: true }));

// Tolerances are absolute. A value on the edge between two of the output's 255 steps may round either way.
const STEP = 1.001 / 255;

test.each([
  ['external', 1e-5, 'Conv'],
  ['optimised', 1e-5, 'com.microsoft.FusedConv'],
  ['float16', 3e-4, 'Cast'],
  ['dynamic', 1e-3, 'com.microsoft.DynamicQuantizeLSTM'],
  ['dynamic-per-channel', 1e-3, 'MatMulInteger'],
  ['dynamic-optimised', 1e-3, 'com.microsoft.DynamicQuantizeMatMul'],
  ['qdq', STEP, 'QuantizeLinear'],
  ['qdq-per-channel', STEP, 'QuantizeLinear'],
  ['qdq-16-bit', 1e-4, 'com.microsoft.QuantizeLinear'],
  ['qdq-4-bit', STEP, 'com.microsoft.DequantizeLinear'],
  ['qdq-optimised', STEP, 'QLinearConv'],
  ['operators', STEP, 'com.microsoft.QLinearAdd'],
])('%s', async (form, tolerance, operator) => {
  const model = await loadModel(path.join(folder, `${form}.onnx`));
  expect(Object.keys(model.operators)).toContain(operator);
  const { dims, values } = results[form];
  expectClose(model.run({ x: tensor(DIMS, results.x) }).y, tensor(dims, values), { tolerance, scale: 1 });
});
