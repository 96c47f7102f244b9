import { loadModel } from 'pulsify';
import { expectError } from '../support/errors.js';
import { isolated } from '../support/isolated.js';
import { onnxModel } from '../support/onnx.js';
import { runReference } from '../support/reference.js';
import { concatTensors, expectClose, randomTensor, sliceTensor, tensor } from '../support/tensors.js';
import { amplifier, filter, mixer, recurrence } from './models.js';

const open = async (bytes, options) => (await loadModel(bytes)).pulsify(options).createSession();
const x = randomTensor([1, 2, 10]);
const [head, tail] = [sliceTensor(x, 2, 0, 4), sliceTensor(x, 2, 4, 10)];
const levels = { controls: { gain: 2, offset: 0 } };

/** The values of a tensor [1, C, T], one frame after another. */
const framewise = ({ dims: [, channels, frames], data }) =>
  data.map((_, index) => data[(index % channels) * frames + Math.floor(index / channels)]);

describe('a pulsed model', () => {
  test('describes its inputs and outputs', async () => {
    const pulsed = (await loadModel(filter)).pulsify();
    expect(pulsed.inputs).toEqual([{ name: 'x', type: 'float32', axis: 2, dims: [1, 2, -1] }]);
    expect(pulsed.outputs).toEqual([
      { name: 'y', type: 'float32', axis: 2, dims: [1, 3, -1], rate: { in: 1, out: 1 }, latency: 1, receptiveField: 3 },
    ]);
    expect((await loadModel(recurrence)).pulsify().outputs[0].receptiveField).toBe(Infinity);
  });

  test('tells the state pairs that it found', async () => {
    const step = (g) => {
      const total = g.Add(g.input('x', [3]), g.input('state_in', [3]));
      return { y: g.declare(g.ReduceSum(total), 'float32', [1]), state_out: g.declare(total, 'float32', [3]) };
    };
    expect((await loadModel(onnxModel(step))).stepwise().state).toEqual({ state_in: 'state_out' });
  });

  test('profiles its kernel calls by node', async () => {
    const pulsed = (await loadModel(filter)).pulsify();
    const convolution = pulsed.profile(16, 2).filter((entry) => entry.op === 'Conv');
    expect(convolution.reduce((sum, entry) => sum + entry.multiplies, 0)).toBe(16 * 2 * 3 * 3);
    await expectError(() => pulsed.profile(0, 1), 'INVALID_INPUT');
  });

  test('is refused with every node to blame', async () => {
    const whole = (g) => {
      const input = g.input('x', ['T']);
      return { y: g.Softmax(input, { name: 'first' }), z: g.Sub(input, g.ReduceMean(input, { name: 'second' })) };
    };
    const model = await loadModel(onnxModel(whole));
    const error = await expectError(() => model.pulsify(), 'NOT_STREAMABLE', 'first', 'Softmax');
    expect(error).toMatchObject({ node: 'first', op: 'Softmax' });
    expect(error.blame.map((blame) => blame.node)).toEqual(['first', 'second']);
  });

  test.each([
    [null, 'options'],
    [{ pulse: 0 }, 'pulse'],
    [{ pulse: 1.5 }, 'pulse'],
    [{ axis: 2 }, 'axis'],
    [{ axis: { x: 'T' } }, 'axis.x'],
    [{ axis: { x: 3 } }, 'axis'],
    [{ axis: { z: 0 } }, "'z'"],
    [{ dims: { x: [1, 2, NaN] } }, 'dims.x'],
    [{ dims: new Map() }, 'plain object'],
    [{ constants: { x: 'one' } }, 'tensor'],
    [{ outputs: ['z'] }, "'z'"],
  ])('is not made with the options %j', async (options, word) => {
    const model = await loadModel(filter);
    await expectError(() => model.pulsify(options), 'INVALID_INPUT', word);
  });
});

describe('push', () => {
  test('returns every output, with no frames if none is ready', async () => {
    const session = await open(filter);
    expect(session.push({ x: sliceTensor(x, 2, 0, 0) })).toEqual({ y: tensor([1, 3, 0], []) });
    expect(session.push({ x: sliceTensor(x, 2, 0, 1) })).toEqual({ y: tensor([1, 3, 0], []) });
  });

  test('takes a bare array for one value a frame', async () => {
    expect((await open(amplifier, levels)).push(Float32Array.of(1, 2)).y).toEqual(tensor([1, 2], [2, 4]));
  });

  test.each([
    ['a bare array', new Float32Array(4), 'needs a tensor'],
    ['other dims', { x: tensor([1, 3, 2], 1) }, '[1, 2, frames]'],
    ['another rank', { x: tensor([2, 2], 1) }, '[2, 2]'],
    ['another type', { x: tensor([1, 2, 2], 1, 'float64') }, 'float64'],
    ['too much data', { x: { ...tail, dims: [1, 2, 1] } }, 'has 12'],
    ['an unknown name', { x: tail, z: tail }, "'z'"],
    ['no input', {}, "'x' is missing"],
    ['nothing', undefined, 'undefined'],
  ])('rejects %s and changes nothing', async (_, inputs, word) => {
    const session = await open(filter);
    const first = session.push({ x: head });
    await expectError(() => session.push(inputs), 'INVALID_INPUT', word);
    const parts = [first, session.push({ x: tail }), session.flush()].map((result) => result.y);
    expectClose(concatTensors(parts, 2), (await runReference(filter, { x })).y);
  });

  test('needs the same number of frames for each input', async () => {
    const session = await open(mixer, { axis: { a: 0, b: 0 } });
    await expectError(() => session.push({ a: tensor([2], 1), b: tensor([3], 1) }), 'INVALID_INPUT', /has 2.*has 3/);
    await expectError(() => session.push(new Float32Array(2)), 'INVALID_INPUT', '2 streamed inputs');
  });

  test('throws after flush, until reset', async () => {
    const session = await open(filter);
    const first = session.push({ x });
    session.flush();
    await expectError(() => session.push({ x }), 'INVALID_INPUT', 'reset');
    expect(session.flush().y.dims).toEqual([1, 3, 0]);
    session.reset();
    expect(session.push({ x })).toEqual(first);
  });

  test.each([0, 1, 3e38, NaN, Infinity, -Infinity])('survives %p, which reset clears', async (value) => {
    const session = await open(recurrence);
    const input = randomTensor([6, 1, 4]);
    const first = session.push({ x: input });
    expect(session.push({ x: tensor([300, 1, 4], value) }).y.dims).toEqual([300, 1, 5]);
    session.reset();
    expect(session.push({ x: input })).toEqual(first);
  });
});

describe('write and read', () => {
  test('move whole frames end to end, as many as fit', async () => {
    const session = await open(filter);
    const expected = framewise((await runReference(filter, { x })).y).subarray(0, 27);
    session.write(framewise(head));
    session.write({ x: tail });
    const into = new Float32Array(30).fill(7);
    expect(session.read('y', into.subarray(0, 8))).toBe(2);
    expect(session.read('y', into.subarray(6))).toBe(7);
    expect(session.read('y', into)).toBe(0);
    expectClose(tensor([30], into), tensor([30], [...expected, 7, 7, 7]));
  });

  test('reject what does not fit, and lose nothing', async () => {
    const session = await open(filter);
    session.write({ x });
    await expectError(() => session.write(new Float32Array(3)), 'INVALID_INPUT', 'whole number of frames');
    await expectError(() => session.write(new Int16Array(2)), 'INVALID_INPUT', 'Int16Array');
    await expectError(() => session.read('z', new Float32Array(3)), 'INVALID_INPUT', "'z'");
    await expectError(() => session.read('y', new Float64Array(3)), 'INVALID_INPUT', 'Float32Array');
    expect(session.flush().y.dims).toEqual([1, 3, 10]);
  });

  test('allocate nothing', () => {
    const bytesPerCall = isolated(async ({ loadModel }, bytes) => {
      const { GCProfiler, getHeapStatistics } = process.getBuiltinModule('node:v8');
      const session = (await loadModel(bytes)).pulsify({ controls: { gain: 2, offset: 0 } }).createSession();
      const [block, controls, calls] = [new Float32Array(128), { gain: 3 }, 200_000];
      const work = () => {
        for (let call = 0; call < calls; call++) {
          session.set(controls);
          session.write(block);
          session.read('y', block);
        }
      };
      work();
      const profiler = new GCProfiler();
      const before = getHeapStatistics().used_heap_size;
      profiler.start();
      work();
      const used = (moment) => moment.heapStatistics.usedHeapSize;
      const freed = profiler.stop().statistics.reduce((sum, gc) => sum + used(gc.beforeGC) - used(gc.afterGC), 0);
      return (getHeapStatistics().used_heap_size + freed - before) / calls;
    }, amplifier);
    // The smallest object takes more than this.
    expect(bytesPerCall).toBeLessThan(4);
  });
});

describe('set', () => {
  const one = Float32Array.of(1);

  test('holds from the next frame, in its own session and in clones', async () => {
    const pulsed = (await loadModel(amplifier)).pulsify(levels);
    expect(pulsed.controls).toContainEqual({ name: 'gain', type: 'float32', dims: [1] });
    const [session, other] = [pulsed.createSession(), pulsed.createSession()];
    session.write(one);
    session.set({ gain: 3, offset: tensor([1], 0.5) });
    expect(session.push(one).y.data).toEqual(Float32Array.of(2, 3.5));
    expect(session.clone().push(one).y.data).toEqual(Float32Array.of(3.5));
    expect(other.push(one).y.data).toEqual(Float32Array.of(2));
  });

  test.each([
    [{ gain: 9, volume: 1 }, "'volume'"],
    [{ gain: 9, offset: '1' }, "'offset'"],
    [{ gain: 9, offset: null }, "'offset'"],
    [{ gain: 9, offset: tensor([2], 1) }, "'offset'"],
  ])('sets none of %j', async (controls, word) => {
    const session = await open(amplifier, levels);
    await expectError(() => session.set(controls), 'INVALID_INPUT', word);
    expect(session.push(one).y.data).toEqual(Float32Array.of(2));
  });

  test.each(['int64', 'float16', 'bool'])('spreads a number over a control of %s', async (type) => {
    const scale = (g) => ({ y: g.Mul(g.input('x', ['T', 2]), g.Cast(g.input('gain', [2], type), { to: 1 })) });
    const session = await open(onnxModel(scale), { controls: { gain: 0 } });
    session.set({ gain: 3 });
    expect(session.push({ x: tensor([1, 2], 1) }).y).toEqual(tensor([1, 2], type === 'bool' ? 1 : 3));
  });
});
