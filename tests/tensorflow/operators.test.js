import { loadModel } from 'pulsify';
import { expectContract, streamThrough } from '../support/contract.js';
import { expectAllClose, expectClose, mapValues } from '../support/tensors.js';
import { fixtureNames, readFixture } from './support.js';

describe.each(fixtureNames)('%s', (name) => {
  const { bytes, inputs, outputs, axis } = readFixture(name);
  let model;
  beforeAll(async () => (model = await loadModel(bytes)));
  afterAll(() => model.dispose());

  test('has the inputs and the outputs that TensorFlow has', () => {
    const types = (ports) => Object.fromEntries(ports.map((port) => [port.name, port.type]));
    expect(types(model.inputs)).toEqual(mapValues(inputs, ({ type }) => type));
    expect(types(model.outputs)).toEqual(mapValues(outputs, ({ type }) => type));
  });

  test.each(Object.keys(outputs))('gives %s as TensorFlow does', (output) => {
    expectClose(model.run(inputs, { outputs: [output] })[output], outputs[output]);
  });

  if (Object.keys(axis).length === 0) return;

  test.each(Object.keys(outputs))('streams %s', async (output) => {
    const pulsed = model.pulsify({ axis, outputs: [output] });
    await expectContract(pulsed, () => outputs, { inputs, shortLengths: [] });
    await expectContract(pulsed, (given) => model.run(given, { outputs: [output] }), {
      length: inputs.x.dims[axis.x] + 7,
    });
    pulsed.dispose();
  });

  test('streams all of them together, with no options', () => {
    const pulsed = model.pulsify();
    expect(pulsed.inputs[0].axis).toBe(axis.x);
    expectAllClose(streamThrough(pulsed, inputs, 3), outputs);
    pulsed.dispose();
  });
});

test('a dilated convolution waits only for the frames that it reads', async () => {
  const model = await loadModel(readFixture('dilated_stream').bytes);
  const latencies = Object.fromEntries(model.pulsify().outputs.map(({ name, latency }) => [name, latency]));
  expect(latencies).toEqual({ 'out/gated': 0, 'out/same': 4, 'out/atrous': 2, 'out/depthwise': 10, 'out/pooled': 4 });
  model.dispose();
});
