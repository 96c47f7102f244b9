import { streamThrough } from '../support/contract.js';
import { expectClose, randomTensor } from '../support/tensors.js';
import { row, stageModel } from './support.js';

const { Math } = globalThis; // Jest makes each look-up of a global slow.

const decibels = (ratio) => 20 * Math.log10(ratio);
const tone = (frequency, rate) => (index) => Math.cos((2 * Math.PI * frequency * index) / rate + 1);

/** What a tone becomes, away from the ends: its gain, and the level of all else. A shift in time counts as all else. */
function respond(model, from, to, frequency) {
  const { data } = model.run({ x: row(Math.round(from / 10), tone(frequency, from)) }).y;
  const margin = Math.round(to / 50);
  const output = data.subarray(margin, -margin);
  const ideal = output.map((_, index) =>
    frequency < Math.min(from, to) / 2 ? tone(frequency, to)(margin + index) : 0,
  );
  const dot = (a, b) => a.reduce((sum, value, index) => sum + value * b[index], 0);
  const gain = dot(output, ideal) / dot(ideal, ideal) || 0;
  const rest = output.map((value, index) => value - gain * ideal[index]);
  return { gain: decibels(gain), rest: decibels(Math.sqrt((2 * dot(rest, rest)) / rest.length)) };
}

const PAIRS = [
  [48000, 16000],
  [44100, 16000],
  [44100, 48000],
  [8000, 192000],
  [11025, 16000],
  [22050, 44100],
  [8000, 8001],
  [47999, 16000],
].flatMap((pair) => [pair, pair.toReversed()]);

describe.each(PAIRS)('from %i to %i Hz', (from, to) => {
  const nyquist = Math.min(from, to) / 2;
  let model;
  beforeAll(async () => {
    model = await stageModel('resample', { from, to });
  });
  afterAll(() => model.dispose());

  test('is flat to 90% of the lower Nyquist frequency, and rejects images and aliases by 90 dB', () => {
    for (const share of [0.01, 0.3, 0.7, 0.88, 0.9]) {
      const { gain, rest } = respond(model, from, to, share * nyquist);
      expect(Math.abs(gain)).toBeLessThan(0.1);
      expect(rest).toBeLessThan(-90);
    }
    const above = [1, 1.002, 1.01, 1.25, 1.6, 2.1, 2.7, 7.3]
      .map((share) => share * nyquist)
      .filter((f) => f < from / 2);
    for (const frequency of [0.95 * nyquist, 0.995 * nyquist, ...above]) {
      expect(respond(model, from, to, frequency).rest).toBeLessThan(-90);
    }
  });

  test('streams to the exact length', () => {
    const pulsed = model.pulsify();
    for (const length of [1, 2, 441, 5003]) {
      const x = randomTensor([1, length]);
      const { y } = streamThrough(pulsed, { x }, 128);
      expect(y.dims).toEqual([1, Math.ceil((length * to) / from)]);
      expectClose(y, model.run({ x }).y);
    }
    pulsed.dispose();
  });
});

test.each([
  [48000, 16000, 5],
  [44100, 16000, 5],
  [16000, 44100, 5],
  [44100, 48000, 2.5],
])('from %i to %i Hz it waits less than %d ms', async (from, to, milliseconds) => {
  const [{ latency }] = (await stageModel('resample', { from, to })).pulsify().outputs;
  expect((1000 * latency) / from).toBeLessThan(milliseconds);
});

test('after an hour the count is exact and a tone is still in phase', async () => {
  const [from, to, seconds] = [44100, 16000, 3600];
  const session = (await stageModel('resample', { from, to })).pulsify({ pulse: from }).createSession();
  const second = row(from, tone(1000, from)).data;
  let [count, last] = [0];
  for (let pushed = 0; pushed < seconds; pushed++) {
    last = session.push(second).y;
    count += last.dims[1];
  }
  expectClose(
    last,
    row(last.dims[1], (index) => tone(1000, to)((count - last.dims[1] + index) % to)),
  );
  expect(count + session.flush().y.dims[1]).toBe(seconds * to);
});

test('resamples any axis', async () => {
  const x = randomTensor([300, 1]);
  const first = await stageModel('resample', { from: 44100, to: 8000, axis: 0 }, ['T', 1]);
  const last = await stageModel('resample', { from: 44100, to: 8000 });
  expectClose(first.run({ x }).y, { ...last.run({ x: { ...x, dims: [1, 300] } }).y, dims: [55, 1] });
});
