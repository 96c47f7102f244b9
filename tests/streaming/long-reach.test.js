// Histories, delays and periods of tens of thousands of frames, which queues keep in another way than short ones.
import { loadModel } from 'pulsify';
import { chunkOf, joinResults, randomInputs } from '../support/contract.js';
import { conv, convTranspose } from '../support/layers.js';
import { onnxModel } from '../support/onnx.js';
import { createRandom } from '../support/random.js';
import { runReference } from '../support/reference.js';
import { expectAllClose } from '../support/tensors.js';

const LENGTH = 400_000;
const cropped = (g, y, x) => g.Slice(y, [0], g.Slice(g.Shape(x), [2], [3]), [2]);
const strided = (g, x, stride) => conv(g, x, 2, 2, [stride], { strides: [stride], pads: [stride - 1, 0] });
const spread = (g, x, stride) => convTranspose(g, x, 2, 2, [stride], { strides: [stride] });

test.each([
  ['a long history', 0, (g, x) => g.Add(x, conv(g, g.Tanh(x), 2, 2, [3], { dilations: [30_000], pads: [60_000, 0] }))],
  [
    'a long lookahead',
    150_000,
    (g, x) => g.Add(x, conv(g, g.Tanh(x), 2, 2, [2], { dilations: [150_000], pads: [0, 150_000] })),
  ],
  [
    'a long reflection',
    20_000,
    (g, x) =>
      g.Add(
        x,
        conv(g, g.Pad(x, [0, 0, 20_000, 0, 0, 20_000], { mode: 'reflect' }), 2, 2, [2], { dilations: [40_000] }),
      ),
  ],
  ['a long skip', 140_003, (g, x) => g.Slice(g.Tanh(x), [140_000], [-3], [2])],
  ['a long frame', 0, (g, x) => g.Add(x, cropped(g, spread(g, strided(g, x, 32_768), 32_768), x))],
  [
    'a long period, from strides with no common factor',
    0,
    (g, x) => g.Sum(...[441, 160].map((stride) => cropped(g, spread(g, strided(g, x, stride), stride), x))),
  ],
])('%s streams with latency %i, in sessions that take turns', async (_, latency, build) => {
  const bytes = onnxModel((g) => ({ y: build(g, g.input('x', [1, 2, 'T'])) }));
  const pulsed = (await loadModel(bytes)).pulsify({ pulse: 128 });
  expect(pulsed.outputs[0].latency).toBe(latency);

  const random = createRandom();
  const streams = [1, 2].map((seed) => ({
    session: pulsed.createSession(),
    inputs: randomInputs(pulsed, LENGTH, { seed }),
    results: [],
  }));
  for (let at = 0, end; at < LENGTH; at = end) {
    end = Math.min(LENGTH, at + random.pick([1, 128, 1000, random.integer(1, 20_000)]));
    for (const { session, inputs, results } of streams) results.push(session.push(chunkOf(pulsed, inputs, at, end)));
    if (random.chance(0.05)) streams[0].session = streams[0].session.clone();
  }
  for (const { session, inputs, results } of streams) {
    expectAllClose(joinResults(pulsed, [...results, session.flush()]), await runReference(bytes, inputs));
  }
});
