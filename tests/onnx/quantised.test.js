// Products of quantised operands are planned in integers where they can be, and give onnxruntime's results.
import { loadModel } from 'pulsify';
import { dataType, onnxModel } from '../support/onnx.js';
import { runReference } from '../support/reference.js';
import { expectAllClose, randomTensor, tensor } from '../support/tensors.js';

const STEP = 1 / 100;
const byte = (value) => tensor([], value, 'uint8');
const bytes = (g, dims) => randomTensor(dims, { random: g.random, type: 'uint8', range: [0, 255] });
const quantized = (g, x) => g.QuantizeLinear(x, STEP, byte(77));
const rounded = (g, x) => g.DequantizeLinear(quantized(g, x), STEP, byte(77));
const sums = (g, x) => g.declare(x, 'int32');

/** Weights with a scale and a zero point for each place on `axis`. */
function weights(g, dims, axis) {
  const scales = randomTensor([dims[axis]], { random: g.random, range: [1e-4, 1e-3] });
  return g.DequantizeLinear(bytes(g, dims), scales, bytes(g, [dims[axis]]), { axis });
}

/** Each has the input's dims, the model, and whether integers can serve. */
const CASES = {
  MatMulInteger: [
    [2, 19, 37],
    (g, x) => sums(g, g.MatMulInteger(quantized(g, x), bytes(g, [37, 21]), byte(77), byte(3))),
    true,
  ],
  'MatMulInteger of one row, by a stack': [
    [1, 5],
    (g, x) => sums(g, g.MatMulInteger(quantized(g, x), bytes(g, [3, 5, 16]))),
    true,
  ],
  'ConvInteger in groups': [
    [1, 12, 50],
    (g, x) =>
      sums(
        g,
        g.ConvInteger(quantized(g, x), bytes(g, [134, 6, 3]), byte(77), byte(200), {
          group: 2,
          pads: [4, 1],
          dilations: [2],
        }),
      ),
    true,
  ],
  'a dynamic scale': [
    [9, 40],
    (g, x) => {
      const [values, scale, zero] = g.DynamicQuantizeLinear(x, { outputs: 3 });
      return g.Mul(
        g.Cast(g.MatMulInteger(values, bytes(g, [40, 18]), zero, byte(128)), { to: dataType('float32') }),
        scale,
      );
    },
    true,
  ],
  'a dequantised Conv, with a bias and a Relu': [
    [1, 7, 9, 6],
    (g, x) =>
      g.Relu(
        g.Conv(rounded(g, x), weights(g, [67, 7, 3, 2], 0), g.weights([67]), { pads: [1, 1, 1, 0], strides: [2, 1] }),
      ),
    true,
  ],
  'weights that are not quantised': [[6, 33], (g, x) => g.MatMul(rounded(g, x), g.weights([33, 20])), false],
  'an input that has left its levels': [
    [6, 33],
    (g, x) => g.MatMul(g.Add(rounded(g, x), 0.123), weights(g, [33, 20], 1)),
    false,
  ],
  'inputs of two scales': [
    [6, 8],
    (g, x) => g.MatMul(g.Concat(rounded(g, x), g.Mul(rounded(g, x), 0.7), { axis: 1 }), weights(g, [16, 20], 1)),
    false,
  ],
};

test.each(Object.keys(CASES))('%s', async (name) => {
  const [dims, build, inIntegers] = CASES[name];
  const file = onnxModel((g) => ({ y: build(g, g.input('x', dims)) }));
  const [model, inputs] = [await loadModel(file), { x: randomTensor(dims, { range: [-1, 2] }) }];
  expectAllClose(model.run(inputs), await runReference(file, inputs), { tolerance: 1e-5 });
  const kernels = model
    .stepwise({ state: {} })
    .profile(1, 1)
    .map(({ kernel }) => kernel);
  expect(kernels.includes('integer product')).toBe(inIntegers);
});
