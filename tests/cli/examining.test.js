import { dump } from 'npyjs';
import { featureModel, filterModel, fixture, noise, pulsify, stepModel, useFolder } from '../node/support.js';
import { onnxModel } from '../support/onnx.js';
import { runReference } from '../support/reference.js';
import { tensor } from '../support/tensors.js';

const at = useFolder();
const on = (verb, model, ...args) => pulsify([verb, at.write('model.onnx', model), ...args]);
const npy = (name, { data, dims }) => at.write(name, new Uint8Array(dump(data, dims)));

describe('inspect', () => {
  test('shows rate, latency, receptive field, state size and cost', async () => {
    const { stdout } = await on('inspect', featureModel(), '--rate', '16000');
    expect(stdout).toMatch(/Conv 2 +Sigmoid 1/);
    expect(stdout).toMatch(/level +\[1, 1, T\] +1 per 160 +319 samples \(19\.9 ms\) +480 samples \(30 ms\)/);
    expect(stdout).toMatch(/state size +[\d.]+ (bytes|kB) a session/);
    // 100 frames of 3 * 160 + 3 * 3.
    expect(stdout).toMatch(/cost +0\.048\d million/);
  });

  test('finds the state of a step model', async () => {
    const { stream } = JSON.parse((await on('inspect', stepModel, '--json')).stdout);
    expect(stream).toMatchObject({ streams: true, state: { state: 'state_out' }, inputs: [{ name: 'x' }] });
  });

  test('says which flags a model lacks', async () => {
    const { stdout } = await on(
      'inspect',
      onnxModel((g) => ({ y: g.Relu(g.input('x', [4, 4])) })),
    );
    expect(stdout).toMatch(/Does not stream as it is given\n.*--axis/);
  });

  test('names every node to blame, in text that cannot steer the terminal', async () => {
    const model = onnxModel((g) => {
      const x = g.input('x', [1, 'T']);
      return {
        y: g.Div(g.Sub(x, g.ReduceMean(x, [1], { name: 'centre' })), g.ReduceMax(x, [1], { name: 'peak\x1b[2J' })),
      };
    });
    const { stdout } = await on('inspect', model);
    expect(stdout).toMatch(/Does not stream[^]*2 nodes to blame\n +centre +ReduceMean .*\n +peak.\[2J +ReduceMax /);
    expect(stdout).not.toContain('\x1b');
  });
});

describe('verify', () => {
  test.each([
    ['noise', featureModel(), []],
    ['a recording', filterModel, [fixture('s16.flac')]],
    ['a step model', stepModel, []],
  ])('passes on %s', async (_, model, args) => {
    expect(await on('verify', model, ...args)).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/ok .* largest difference \d/),
    });
  });

  test('holds the stream against an expected output, and says where it differs', async () => {
    const samples = noise(1600, 1);
    const { bands } = await runReference(featureModel(), { x: tensor([1, 1, 1600], samples) });
    const input = npy('in.npy', { data: Float64Array.from(samples), dims: [1600] });
    const check = (path) => on('verify', featureModel(), input, '--expected', `bands=${path}`);

    // As NumPy saves the transpose of a [10, 3] array.
    const columns = bands.data.map((_, i) => bands.data[(i % 3) * 10 + Math.floor(i / 3)]);
    const fortran = Buffer.from(dump(columns, [3, 10]))
      .toString('latin1')
      .replace('False', 'True ');
    expect(await check(at.write('fortran.npy', Buffer.from(fortran, 'latin1')))).toMatchObject({ status: 0 });

    bands.data[17] += 0.5;
    expect(await check(npy('wrong.npy', bands))).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/FAILED +bands .* 5\.00e-1 .* at value 17/),
    });
    expect((await check(input)).stdout).toMatch(/the shapes differ/);
  });

  test('refuses an array of the wrong shape', async () => {
    const { stderr } = await on('verify', filterModel, npy('in.npy', tensor([2, 5], noise(10))));
    expect(stderr).toMatch(/in\.npy has the shape \[2, 5\], but 'x' takes \[1, 1, -1\]/);
  });
});

describe('bench', () => {
  test('times pushes of one hop, and each operator beside its limit', async () => {
    const report = JSON.parse(
      (await on('bench', featureModel(), '--rate', '16000', '--seconds', '0', '--json')).stdout,
    );
    const { median, p99, worst, mean } = report.microseconds;
    expect([report.frames, median > 0, p99 >= median, worst >= p99]).toEqual([160, true, true, true]);
    expect(report.realTimeFactor).toBeCloseTo(mean / 10000, 9);
    expect(report.operators.find(({ op }) => op === 'Conv').limit).toBeGreaterThan(0);
  });

  test('says what it lacks for a real-time factor', async () => {
    expect((await on('bench', stepModel, '--seconds', '0')).stdout).toMatch(
      /99th percentile[^]*unknown without --rate and --hop[^]*MatMul/,
    );
  });
});
