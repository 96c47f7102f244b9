import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadModel } from 'pulsify';
import { expectAllClose, mapValues, sliceTensor, tensor } from '../../tests/support/tensors.js';
import { microseconds } from '../timing.js';

export const title = 'Frozen TensorFlow graphs, which the peer cannot read';

/** Takes the graphs from the folder's cases.json, which has an input for each and TensorFlow's result. */
export async function* rows({ models }) {
  const list = models && join(models, 'cases.json');
  if (!list || !existsSync(list)) return;
  const read = ({ dims, file }) =>
    tensor(dims, new Float32Array(new Uint8Array(readFileSync(join(models, file))).buffer));

  for (const entry of JSON.parse(readFileSync(list, 'utf8')).filter(({ model }) => model.endsWith('.pb'))) {
    const model = await loadModel(join(models, entry.model));
    const inputs = mapValues(entry.inputs, read);
    expectAllClose(model.run(inputs), mapValues(entry.expected, read), { tolerance: 2e-3 });
    yield { name: `${entry.name}, whole`, unit: 'us', ours: await microseconds(() => model.run(inputs)) };

    if (entry.kind === 'stream') {
      const dims = mapValues(entry.inputs, ({ dims, axis }) => dims.with(axis, -1));
      const session = model.pulsify({ dims, pulse: entry.hop }).createSession();
      const hop = mapValues(inputs, (x, name) => sliceTensor(x, entry.inputs[name].axis, 0, entry.hop));
      const name = `${entry.name}, a push of ${entry.hop} frames`;
      yield { name, unit: 'us', ours: await microseconds(() => session.push(hop)) };
    }
    model.dispose();
  }
}
