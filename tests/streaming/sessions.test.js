import { loadModel } from 'pulsify';
import { chunkOf, joinResults, pushInChunks, randomInputs, streamThrough } from '../support/contract.js';
import { conv, convTranspose, positions, recurrentSequence } from '../support/layers.js';
import { onnxModel } from '../support/onnx.js';
import { runReference } from '../support/reference.js';
import { concatTensors, expectAllClose, expectClose, randomTensor, sliceTensor, tensor } from '../support/tensors.js';

const failure = (code) => expect.objectContaining({ name: 'PulsifyError', code });
const pulsify = async (bytes, options) => (await loadModel(bytes)).pulsify(options);

// Audio in and out, with a lookahead, carried state, a change of rate, and a second output of three values a frame.
const network = onnxModel((g) => {
  const features = conv(g, g.input('x', [1, 1, 'T']), 1, 3, [6], { strides: [2], pads: [1, 3] });
  const states = recurrentSequence(g, 'GRU', g.Transpose(features, { perm: [2, 0, 1] }), 3, 5);
  return { y: convTranspose(g, g.Transpose(states, { perm: [1, 2, 0] }), 5, 1, [4], { strides: [2] }), features };
});

let pulsed, inputs, expected;
beforeAll(async () => {
  pulsed = await pulsify(network);
  inputs = randomInputs(pulsed, 100);
  expected = await runReference(network, inputs);
});

/** Pushes the input from `from` on, and holds all that the session gave to the offline result. */
function expectToFinish(session, from = 0, results = []) {
  const rest = [...pushInChunks(pulsed, session, inputs, 7, from), session.flush()];
  expectAllClose(joinResults(pulsed, [...results, ...rest]), expected);
}

describe('push and flush', () => {
  test('give every output, with no frames where none is ready', () => {
    const session = pulsed.createSession();
    for (const result of [session.push(new Float32Array(0)), session.push(new Float32Array(1))]) {
      expect(result).toMatchObject({ y: { type: 'float32', dims: [1, 1, 0] }, features: { dims: [1, 3, 0] } });
    }
  });

  test('give no frames for an empty stream, or one shorter than a kernel', () => {
    for (const length of [0, 1]) {
      const { y, features } = streamThrough(pulsed, chunkOf(pulsed, inputs, 0, length));
      expect([y.dims, features.dims]).toEqual([
        [1, 1, 0],
        [1, 3, 0],
      ]);
    }
  });

  test('take a bare array for an input of one value a frame', () => {
    const session = pulsed.createSession();
    expectToFinish(session, 31, [session.push(inputs.x.data.subarray(0, 31))]);
  });

  test('take far more frames at once than any queue holds', async () => {
    const long = randomInputs(pulsed, 300_000);
    expectAllClose(streamThrough(pulsed, long), await runReference(network, long));
  });

  test.each([
    ['a missing input', {}],
    ['a wrong rank', { x: randomTensor([1, 4]) }],
    ['a wrong channel count', { x: randomTensor([1, 2, 4]) }],
    ['a wrong type', { x: tensor([1, 1, 4], 1, 'int32') }],
    ['dims that do not match the data', { x: { ...randomTensor([1, 1, 4]), dims: [1, 1, 5] } }],
  ])('reject %s and change nothing', (_, chunk) => {
    const session = pulsed.createSession();
    const head = pushInChunks(pulsed, session, inputs, 5, 0, 23);
    expect(() => session.push(chunk)).toThrow(failure('INVALID_INPUT'));
    expectToFinish(session, 23, head);
  });

  test('reject inputs of unequal length and change nothing', async () => {
    const sum = onnxModel((g) => ({ y: g.CumSum(g.Add(g.input('a', ['T']), g.input('b', ['T'])), 0n) }));
    const session = (await pulsify(sum)).createSession();
    expect(() => session.push({ a: tensor([2], 1), b: tensor([3], 1) })).toThrow(failure('INVALID_INPUT'));
    expectClose(session.push({ a: tensor([2], 1), b: tensor([2], 2) }).y, tensor([2], [3, 6]));
  });

  test('refuse input after the end, until a reset', () => {
    const session = pulsed.createSession();
    expectToFinish(session);
    expect(() => session.push(inputs)).toThrow(failure('INVALID_INPUT'));
    session.reset();
    expectToFinish(session);
  });

  test('spread a NaN as far as it goes offline, and a reset clears it', async () => {
    const spoiled = { x: tensor([1, 1, 100], (index) => (index === 40 ? NaN : inputs.x.data[index])) };
    const session = pulsed.createSession();
    const streamed = joinResults(pulsed, [...pushInChunks(pulsed, session, spoiled, 3), session.flush()]);
    expectAllClose(streamed, (await loadModel(network)).run(spoiled));
    expectClose(streamed.features, (await runReference(network, spoiled)).features);
    session.reset();
    expectToFinish(session);
  });
});

describe('write and read', () => {
  test('move whole frames end to end, as many as fit', () => {
    const [session, into, frames] = [pulsed.createSession(), new Float32Array(7), []];
    for (let at = 0; at < 100; at += 20) {
      session.write(inputs.x.data.subarray(at, at + 20));
      for (let count; (count = session.read('features', into)) > 0;) frames.push(tensor([count, 3], into));
    }
    const ready = sliceTensor(expected.features, 2, 0, 48).data;
    expectClose(
      concatTensors(frames, 0),
      tensor([48, 3], (index) => ready[(index % 3) * 48 + Math.floor(index / 3)]),
    );
  });

  test('leave what was not read for the next push', () => {
    const session = pulsed.createSession();
    session.write(chunkOf(pulsed, inputs, 0, 40));
    expectToFinish(session, 40);
  });

  test('name an output that does not exist', () => {
    expect(() => pulsed.createSession().read('z', new Float32Array(1))).toThrow(/'z'/);
  });
});

describe('sessions of one model', () => {
  test('keep apart, a thousand at a time', () => {
    const sessions = Array.from({ length: 1000 }, () => pulsed.createSession());
    const heads = sessions.map((session, index) => session.push(chunkOf(pulsed, inputs, 0, index % 100)));
    sessions.forEach((session, index) => expectToFinish(session, index % 100, [heads[index]]));
  });

  test('cost their state, and none of the weights', async () => {
    const wide = onnxModel((g) => ({ y: recurrentSequence(g, 'GRU', g.input('x', ['T', 1, 64]), 64, 256) }));
    const { stateBytes } = await pulsify(wide, { pulse: 1 });
    expect(stateBytes).toBeGreaterThanOrEqual(256 * 4);
    expect(stateBytes).toBeLessThan(4 * 256 * 4);
  });

  test('outlive the model, and say so once disposed', async () => {
    const model = await loadModel(network);
    const stream = model.pulsify();
    const session = stream.createSession();
    for (const handle of [model, stream, model]) handle.dispose();
    expectToFinish(session);
    session[Symbol.dispose]();
    expect(() => session.push(inputs)).toThrow(failure('DISPOSED'));
  });
});

describe('controls', () => {
  // The same network with the gain as a control, or as a second stream, which is the reference.
  const amplifier = (gainDims, where) =>
    onnxModel((g) => {
      const [x, gain] = [g.input('x', [1, 2, 'T']), g.input('gain', gainDims)];
      const filter = (y) => conv(g, y, 2, 2, [5], { pads: where === 'after a lookahead' ? [1, 3] : [4, 0] });
      return { y: where === 'before a filter' ? filter(g.Mul(x, gain)) : g.Mul(filter(x), g.Tanh(gain)) };
    });
  const x = randomTensor([1, 2, 60]);

  test.each(['before a filter', 'after a filter'])('hold from the next frame pushed, %s', async (where) => {
    const stream = await pulsify(amplifier([1], where), { controls: { gain: 0.5 } });
    const session = stream.createSession();
    const results = pushInChunks(stream, session, { x }, 4, 0, 17);
    session.set({ gain: 2 });
    results.push(...pushInChunks(stream, session, { x }, 4, 17, 40));
    const clone = session.clone();
    clone.set({ gain: tensor([1], -1) });
    session.set({ gain: 9 });
    results.push(...pushInChunks(stream, clone, { x }, 4, 40), clone.flush());
    const gain = tensor([60], (frame) => (frame < 17 ? 0.5 : frame < 40 ? 2 : -1));
    expectAllClose(joinResults(stream, results), await runReference(amplifier(['T'], where), { x, gain }));
  });

  test('start at their first values in each new session', async () => {
    const bytes = amplifier([1], 'after a lookahead');
    const stream = await pulsify(bytes, { controls: { gain: 0.5 } });
    stream.createSession().set({ gain: 3 });
    expectAllClose(streamThrough(stream, { x }, 9), await runReference(bytes, { x, gain: tensor([1], 0.5) }));
  });

  test('reject an unknown name or a wrong shape, and then change none', async () => {
    const bytes = amplifier([1], 'before a filter');
    const session = (await pulsify(bytes, { controls: { gain: 0.5 } })).createSession();
    expect(() => session.set({ gain: 2, tone: 1 })).toThrow(failure('INVALID_INPUT'));
    expect(() => session.set({ gain: tensor([2], 1) })).toThrow(failure('INVALID_INPUT'));
    expectAllClose(session.push({ x }), await runReference(bytes, { x, gain: tensor([1], 0.5) }));
  });
});

test('positions go on past 2^32 frames', async () => {
  const [block, stride] = [2 ** 20, 2 ** 16];
  const bytes = onnxModel((g) => {
    const x = g.input('x', ['T'], 'uint8');
    const sparse = (wire) => g.Slice(wire, [5], g.Shape(x), [0], [stride]);
    return { y: g.declare(sparse(x), 'uint8'), position: g.declare(sparse(positions(g, x, 0)), 'int64') };
  });
  const session = (await pulsify(bytes, { pulse: stride })).createSession();
  const x = tensor([block], (index) => index / stride, 'uint8');
  for (let pushed = 0; pushed < 2 ** 32; pushed += block) session.push({ x });
  expectAllClose(session.push({ x }), {
    y: tensor([16], (index) => index, 'uint8'),
    position: tensor([16], (index) => 2 ** 32 + 5 + index * stride, 'int64'),
  });
});

describe('state that decays in silence ends at zero, not among the subnormals', () => {
  const impulse = (dims) => ({
    x: tensor(
      dims,
      Array.from({ length: 3000 }, (_, i) => Number(i === 0)),
    ),
  });
  const expectToVanish = ({ data }) => {
    expect(data.some((value) => value !== 0)).toBe(true);
    expect(data.filter((value) => value !== 0 && Math.abs(value) < 2 ** -126)).toHaveLength(0);
    expect(data.at(-1)).toBe(0);
  };

  test('in a step model', async () => {
    const bytes = onnxModel((g) => {
      const [x, state] = [g.input('x', [1]), g.input('state', [1])];
      return { y: g.Identity(state), next: g.Add(g.Mul(state, 0.9), x) };
    });
    const session = (await loadModel(bytes)).stepwise({ state: { state: 'next' } }).createSession();
    expectToVanish(session.push(impulse([3000, 1])).y);
  });

  test.each([
    ['GRU', 3, { linear_before_reset: 1 }],
    ['LSTM', 4, {}],
  ])('in a %s', async (cell, gates, attributes) => {
    const bytes = onnxModel((g) => {
      const weights = [g.weights([1, 5 * gates, 1]), g.weights([1, 5 * gates, 5])];
      return { y: g[cell](g.input('x', ['T', 1, 1]), ...weights, { hidden_size: 5, ...attributes }) };
    });
    const { y } = (await pulsify(bytes)).createSession().push(impulse([3000, 1, 1]));
    expectToVanish({ data: y.data.map(Math.abs) });
  });
});
