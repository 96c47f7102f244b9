import { loadModel } from 'pulsify';
import { streamThrough } from '../support/contract.js';
import { expectAllClose, randomTensor, tensor } from '../support/tensors.js';
import { constant, graphOf, placeholder, readFixture, readFixtureFile, readGraph } from './support.js';

const namesOf = (ports) => ports.map(({ name }) => name);

describe('a graph that starts with DecodeWav', () => {
  const { bytes, inputs, outputs } = readFixture('wav');

  test('takes samples at 16 kHz in its place', async () => {
    const model = await loadModel(bytes);
    expect(model.inputs).toEqual([{ name: 'decoded', type: 'float32', dims: [400, 1] }]);
    expect(model.outputs).toEqual([{ name: 'mfcc', type: 'float32', dims: [1, 3, 13] }]);
    expect(model.sampleRate).toBe(16000);
  });

  test('takes the rate too when it is cut there', async () => {
    const model = await loadModel(bytes, { inputs: ['decoded:0', 'decoded:1'] });
    expect(namesOf(model.inputs)).toEqual(['decoded:0', 'decoded:1']);
    expect(model.sampleRate).toBeUndefined();
    const at = (rate) => model.run({ 'decoded:0': inputs.decoded, 'decoded:1': tensor([], rate, 'int32') });
    expectAllClose(at(16000), outputs);
    expect(at(8000).mfcc.data).not.toEqual(at(16000).mfcc.data);
  });
});

describe('cutting', () => {
  const bytes = graphOf([
    placeholder('x', [2]),
    placeholder('other', [2]),
    ['strange', 'Bessel', ['x']],
    ['y', 'Sub', ['strange', 'other']],
  ]);

  test('drops what comes before the cut, and keeps the placeholders that are still needed', async () => {
    const model = await loadModel(bytes, { inputs: ['strange'] });
    expect(namesOf(model.inputs)).toEqual(['strange', 'other']);
    expect([...model.run({ strange: tensor([2], [5, 7]), other: tensor([2], [1, 2]) }).y.data]).toEqual([4, 5]);
  });

  test.each([[['nowhere']], [['x:one']], [['x', 'x:0']]])('at %j is refused', async (inputs) => {
    await expect(loadModel(bytes, { inputs })).rejects.toMatchObject({
      code: 'INVALID_INPUT',
      message: expect.stringContaining(inputs.at(-1)),
    });
  });
});

test('a placeholder of unknown shape gets it from the input, or from dims', async () => {
  // In graphs as old as this one, with no version, an empty shape is an unknown one.
  const model = await loadModel(
    graphOf([placeholder('x', []), constant('axis', [], [1]), ['y', 'Max', ['x', 'axis']]]),
  );
  expect(model.run({ x: randomTensor([2, 3, 4]) }).y.dims).toEqual([2, 4]);
  expect(() => model.pulsify()).toThrow(/Give it in `dims`/);
  const x = randomTensor([9, 3]);
  const pulsed = model.pulsify({ dims: { x: [-1, 3] } });
  expectAllClose(streamThrough(pulsed, { x }, 2), model.run({ x }));
});

test('a branch that the inputs choose is chosen again when they change', async () => {
  const { bytes, inputs } = readFixture('branches');
  const model = await loadModel(bytes);
  const nested = (flag) => model.run({ ...inputs, flag: tensor([], flag, 'int32') })['out/nested'].data[0];
  expect([-1, 1, 9].map(nested)).toEqual([-inputs.x.data[0], 3, Math.fround(inputs.x.data[0] + 1)]);
});

test.each([
  ['SavedModel', readFixtureFile('refused/saved_model.pb')],
  ['SavedModel', new URL('fixtures/refused', import.meta.url)],
  ['checkpoint', readFixtureFile('refused/model.meta')],
  ['checkpoint', readFixtureFile('refused/model.index')],
  ['checkpoint', readFixtureFile('refused/checkpoint')],
  ['as text', readFixtureFile('refused/graph.pbtxt')],
  ["'gain': it is a variable", readGraph('variables')],
])('what is not frozen is told how to be: %s', async (what, bytes) => {
  const { code, message } = await loadModel(bytes).catch((error) => error);
  expect(code).toBe('UNSUPPORTED');
  expect(message).toContain(what);
  expect(message).toContain('convert_variables_to_constants');
});

test('missing operators are listed together', async () => {
  const bytes = graphOf([placeholder('x', [2]), ['a', 'Lgamma', ['x']], ['b', 'Relu', ['a']], ['c', 'Svd', ['b']]]);
  await expect(loadModel(bytes)).rejects.toMatchObject({
    code: 'UNSUPPORTED',
    message: expect.stringMatching(/Lgamma \(node 'a'\), Svd \(node 'c'\)/),
  });
});

test('a refusal to stream names the node as the graph has it', async () => {
  const bytes = graphOf([placeholder('x', [-1, 2]), constant('axis', [], [0]), ['pool/mean', 'Mean', ['x', 'axis']]]);
  const model = await loadModel(bytes);
  expect(() => model.pulsify()).toThrow(
    expect.objectContaining({ code: 'NOT_STREAMABLE', node: 'pool/mean', op: 'Mean' }),
  );
});
