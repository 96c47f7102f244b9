import { loadModel } from 'pulsify';
import { expectSteps, expectStreams } from '../support/contract.js';
import { conv, convTranspose, dense, recurrent, recurrentSequence } from '../support/layers.js';
import { dataType, onnxModel } from '../support/onnx.js';
import { tensor } from '../support/tensors.js';

const failure = (message) => expect.objectContaining({ name: 'PulsifyError', message: expect.stringMatching(message) });
const batched = onnxModel((g) => ({ y: conv(g, g.input('x', ['batch', 3, 'time']), 3, 5, [3]) }));

const twoInputs = onnxModel((g) => {
  const [near, far] = [g.input('near', [1, 3, 'T']), g.input('far', [1, 'T', 2])];
  const echo = conv(g, g.Transpose(far, { perm: [0, 2, 1] }), 2, 3, [5], { pads: [1, 3] });
  const clean = g.Sub(near, echo);
  const slow = conv(g, clean, 3, 2, [6], { strides: [3] });
  return { clean, slow, fast: convTranspose(g, slow, 2, 1, [4], { strides: [2] }), near_copy: near };
});

describe('pulsify', () => {
  test('streams several inputs to outputs at different rates', async () => {
    expect(await expectStreams(twoInputs, { axis: { near: 2, far: 1 } }, { prompt: true })).toMatchObject([
      { name: 'clean', axis: 2, dims: [1, 3, -1], rate: { in: 1, out: 1 }, latency: 3, receptiveField: 5 },
      { name: 'slow', rate: { in: 3, out: 1 }, latency: 8, receptiveField: 10 },
      { name: 'fast', rate: { in: 3, out: 2 }, latency: 8 },
      { name: 'near_copy', rate: { in: 1, out: 1 }, latency: 0, receptiveField: 1 },
    ]);
  });

  test('returns only the outputs that are asked for', async () => {
    const outputs = await expectStreams(twoInputs, { outputs: ['slow'] });
    expect(outputs.map(({ name }) => name)).toEqual(['slow']);
  });

  test.each([1, 7, 64, 1000])('takes pushes of any size when tuned for %i', async (pulse) => {
    await expectStreams(twoInputs, { pulse }, { length: 300 });
  });

  test('takes an open batch as 1, unless dims say otherwise', async () => {
    expect(await expectStreams(batched, { axis: { x: 2 } })).toMatchObject([{ dims: [1, 5, -1] }]);
    expect(await expectStreams(batched, { dims: { x: [4, 3, -1] } })).toMatchObject([{ dims: [4, 5, -1] }]);
  });

  test('takes constants as tensors, numbers and bigints', async () => {
    const bytes = onnxModel((g) => {
      const states = recurrentSequence(g, 'GRU', g.input('x', ['T', 1, 3]), 3, 5, {
        first: [g.input('first', [1, 1, 5])],
      });
      return {
        y: g.Div(g.Mul(states, g.input('gain', [])), g.Cast(g.input('sr', [], 'int64'), { to: dataType('float32') })),
      };
    });
    const first = tensor([1, 1, 5], [0.1, -0.2, 0.3, -0.4, 0.5]);
    await expectStreams(bytes, { constants: { first, gain: 4000, sr: 16000n } });
  });

  test('follows the branch that a constant picks', async () => {
    const bytes = onnxModel((g) => {
      const x = g.input('x', [1, 3, 'T']);
      const then_branch = g.subgraph((branch) => ({ causal: conv(branch, x, 3, 3, [3], { pads: [2, 0] }) }));
      const else_branch = g.subgraph((branch) => ({ centred: branch.Sub(x, branch.ReduceMean(x, [2])) }));
      return { y: g.If(g.Equal(g.input('sr', [], 'int64'), 8000n), { then_branch, else_branch }) };
    });
    await expectStreams(bytes, { constants: { sr: 8000 } });
    const model = await loadModel(bytes);
    expect(() => model.pulsify({ constants: { sr: 16000 } })).toThrow(failure(/ReduceMean/));
  });

  test.each([
    ['the only open axis', onnxModel((g) => ({ y: conv(g, g.input('x', [1, 3, 'n']), 3, 5, [3]) })), { x: 2 }],
    ['the open axis that is not the batch', batched, { x: 2 }],
    [
      'the first axis, if no other is open',
      onnxModel((g) => ({ y: dense(g, g.input('x', ['n', 3]), 3, 5) })),
      { x: 0 },
    ],
    ['each input’s own axis', twoInputs, { near: 2, far: 1 }],
  ])('with no options, finds %s', async (_, bytes, axes) => {
    const { inputs } = (await loadModel(bytes)).pulsify();
    expect(Object.fromEntries(inputs.map(({ name, axis }) => [name, axis]))).toEqual(axes);
    await expectStreams(bytes);
  });

  test.each([
    ['two would do', [1, 1, 1, 1]],
    ['the other needs a size', [0, 0, 0, 0]],
  ])('with no options, asks for the axis where %s', async (_, pads) => {
    const model = await loadModel(
      onnxModel((g) => ({ y: conv(g, g.input('x', [1, 1, 'rows', 'columns']), 1, 2, [3, 3], { pads }) })),
    );
    expect(() => model.pulsify()).toThrow(failure(/axis/));
  });

  test.each([
    [{ axis: { z: 2 } }, /'z'/],
    [{ axis: { x: 3 } }, /axis/],
    [{ dims: { x: [1, -1] } }, /'x'/],
    [{ dims: { x: [1, 4, -1] } }, /'x'/],
    [{ outputs: ['nothing'] }, /'nothing'/],
    [{ constants: { z: 1 } }, /'z'/],
    [{ controls: { z: 1 } }, /'z'/],
    [{ pulse: -1 }, /pulse/],
  ])('names what is wrong with %j', async (options, message) => {
    const model = await loadModel(batched);
    expect(() => model.pulsify(options)).toThrow(failure(message));
    expect(model.pulsify().outputs).toHaveLength(1);
  });
});

describe('stepwise', () => {
  /** An LSTM step whose two states have one shape, so that only their names can pair them. */
  const lstmStep = ([h, c], [nextH, nextC], batch = 1) =>
    onnxModel((g) => {
      const first = [h, c].map((name) => g.input(name, [1, batch, 5]));
      const [, hidden, cell] = recurrent(g, 'LSTM', g.input('x', [1, batch, 3]), 3, 5, { first });
      return { [nextC]: cell, y: dense(g, hidden, 5, 2), [nextH]: hidden };
    });

  test.each([
    [
      ['h', 'c'],
      ['hn', 'cn'],
    ],
    [
      ['h0', 'c0'],
      ['hn', 'cn'],
    ],
    [
      ['h_in', 'c_in'],
      ['h_out', 'c_out'],
    ],
    [
      ['hidden', 'cell'],
      ['new_hidden', 'new_cell'],
    ],
    [
      ['cache_in_0', 'cache_in_1'],
      ['cache_out_0', 'cache_out_1'],
    ],
    [
      ['past.0.key', 'past.0.value'],
      ['present.0.key', 'present.0.value'],
    ],
  ])('with no options, pairs %j with %j', async (inputs, outputs) => {
    await expectSteps(lstmStep(inputs, outputs), { [inputs[0]]: outputs[0], [inputs[1]]: outputs[1] }, {});
  });

  test('with no options, asks for the pairs where names do not tell them', async () => {
    const bytes = lstmStep(['a', 'b'], ['p', 'q']);
    const model = await loadModel(bytes);
    expect(() => model.stepwise()).toThrow(failure(/state/));
    await expectSteps(bytes, { a: 'p', b: 'q' });
  });

  test('takes a batch above 1', async () => {
    const state = { h: 'hn', c: 'cn' };
    const dims = { x: [1, 3, 3], h: [1, 3, 5], c: [1, 3, 5] };
    await expectSteps(lstmStep(['h', 'c'], ['hn', 'cn'], 'batch'), state, { state, dims });
  });

  test('hands on states that swap places, and one that is only passed through', async () => {
    const bytes = onnxModel((g) => {
      const [x, a, b, c] = ['x', 'a', 'b', 'c'].map((name) => g.input(name, [2, 3]));
      return { y: g.Add(g.Sub(a, b), c), next_a: b, next_b: g.Add(a, x), next_c: x };
    });
    await expectSteps(bytes, { a: 'next_a', b: 'next_b', c: 'next_c' });
  });

  test.each([0, 1, 2])('states stacked on axis %i may shift, swap, stay or be new', async (axis) => {
    const bytes = onnxModel((g) => {
      const [x, stack] = [g.input('x', [1, 5]), g.input('stack', [3, 5].toSpliced(axis, 0, 5))];
      const [history, first, second, same] = [0n, 1n, 2n, 3n].map((index) => g.Gather(stack, index, { axis }));
      const shifted = g.Concat(g.Slice(history, [1], [3], [0]), x, { axis: 0 });
      const turned = g.Transpose(g.Tanh(dense(g, g.Transpose(g.Add(first, shifted)), 3, 3)));
      const parts = [shifted, second, turned, same, first].map((part) => g.Unsqueeze(part, [axis]));
      return { y: g.Identity(stack), next: g.Concat(...parts, { axis }) };
    });
    await expectSteps(bytes, { stack: 'next' });
  });

  test('names a state whose output has another shape', async () => {
    const model = await loadModel(lstmStep(['h', 'c'], ['hn', 'cn']));
    expect(() => model.stepwise({ state: { h: 'y', c: 'cn' } })).toThrow(failure(/'h'/));
  });
});
