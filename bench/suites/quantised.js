import { loadModel } from 'pulsify';
import { dataType, onnxModel } from '../../tests/support/onnx.js';
import { openOrt, toOrt } from '../../tests/support/reference.js';
import { expectAllClose, randomTensor, tensor } from '../../tests/support/tensors.js';
import { race } from '../timing.js';

export const title = 'Quantised models, in the forms that onnxruntime’s quantiser writes: run against run';

const [WIDTH, STEP] = [131, 1 / 32];
const [MIDDLE, ZERO] = [tensor([], 128, 'uint8'), tensor([], 0, 'int8')];
const integers = (g, dims) => randomTensor(dims, { random: g.random, type: 'int8', range: [-63, 63] });
const scaleFor = (terms) => 1 / (48 * Math.sqrt(terms));

/** One layer over [1, WIDTH, T], from floats to floats. */
const LAYERS = {
  'dynamic (MatMulInteger)': (g, x) => {
    const [values, scale, zero] = g.DynamicQuantizeLinear(g.Transpose(x, { perm: [0, 2, 1] }), { outputs: 3 });
    const sums = g.Cast(g.MatMulInteger(values, integers(g, [WIDTH, WIDTH]), zero, ZERO), { to: dataType('float32') });
    return g.Transpose(g.Mul(sums, g.Mul(scale, scaleFor(WIDTH))), { perm: [0, 2, 1] });
  },
  'static (QLinearConv)': (g, x) => {
    const weights = [integers(g, [WIDTH, WIDTH, 3]), scaleFor(3 * WIDTH), ZERO];
    const y = g.QLinearConv(g.QuantizeLinear(x, STEP, MIDDLE), STEP, MIDDLE, ...weights, STEP, MIDDLE, {
      pads: [2, 0],
    });
    return g.DequantizeLinear(y, STEP, MIDDLE);
  },
  'static (QuantizeLinear and DequantizeLinear)': (g, x) => {
    const rounded = (y) => g.DequantizeLinear(g.QuantizeLinear(y, STEP, MIDDLE), STEP, MIDDLE);
    const weights = g.DequantizeLinear(integers(g, [WIDTH, WIDTH, 3]), scaleFor(3 * WIDTH), ZERO);
    return rounded(g.Conv(rounded(x), weights, { pads: [2, 0] }));
  },
};

export async function* rows() {
  for (const [form, layer] of Object.entries(LAYERS)) {
    const bytes = onnxModel((g) => ({ y: [1, 2, 3, 4].reduce((y) => layer(g, y), g.input('x', [1, WIDTH, 'T'])) }));
    const [model, peer] = [await loadModel(bytes), await openOrt(bytes)];
    for (const frames of [1, 100]) {
      const inputs = { x: randomTensor([1, WIDTH, frames]) };
      const feeds = toOrt(inputs);
      // A value on the edge between two steps may round either way, and later layers pass that on.
      expectAllClose(model.run(inputs), await peer.run(feeds), { tolerance: 3 * STEP, scale: 1 });
      yield {
        name: `${form}, T = ${frames}`,
        ...(await race(
          () => model.run(inputs),
          () => peer.run(feeds),
        )),
      };
    }
    model.dispose();
    await peer.release();
  }
}
