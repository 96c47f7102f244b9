import { loadModel } from 'pulsify';
import { onnxModel } from '../../tests/support/onnx.js';
import { randomTensor } from '../../tests/support/tensors.js';
import { milliseconds } from '../timing.js';

export const title = 'From bytes to a first result, as the graph grows';

/** Residual blocks of four nodes. */
const chain = (nodes) =>
  onnxModel((g) => {
    let y = g.input('x', [1, 'T', 5]);
    for (let block = 0; block < nodes / 4; block++) {
      y = g.Add(y, g.Tanh(g.Add(g.MatMul(y, g.weights([5, 5])), g.weights([5]))));
    }
    return { y };
  });

export async function* rows() {
  const inputs = { x: randomTensor([1, 4, 5]) };
  const ways = {
    run: (model) => model.run(inputs),
    push: (model) => model.pulsify({ pulse: 4 }).createSession().push(inputs),
  };
  for (const [way, use] of Object.entries(ways)) {
    use(await loadModel(chain(1000))); // Warms up.
    for (const nodes of [1000, 10_000, 100_000]) {
      const bytes = chain(nodes);
      const ours = await milliseconds(async () => use(await loadModel(bytes)));
      const note = `${((1000 * ours) / nodes).toFixed(1)} us a node`;
      yield { name: `${nodes.toLocaleString('en')} nodes, load and ${way}`, unit: 'ms', ours, note };
    }
  }
}
