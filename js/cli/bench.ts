import type { ProfileEntry, PulsedModel } from '../core/types.js';
import { pipeline } from '../pipeline/index.js';
import { openStream } from '../streams/open.js';
import type { ModelFlags } from './flags.js';
import { openSubject, takesSamples } from './model.js';
import { randomInputs, seededRandom, tensorOf } from './tensors.js';
import { columns, counted, figure, print, printJson } from './terminal.js';

interface BenchFlags extends ModelFlags {
  hop?: number;
  seconds: number;
  json?: boolean;
}

interface OperatorTime {
  op: string;
  calls: number;
  microseconds: number;
  /** What its multiplications alone would take. */
  limit: number;
}

/** Web Audio's render quantum: live audio seldom comes in fewer samples. */
const LEAST_SAMPLES = 128;
const LEAST_PUSHES = 100;
const MOST_PUSHES = 1_000_000;
const SLOWEST_SHOWN = 10;

/**
 * The input frames from one result to the next, seen by pushing one at a time. An output's rate does not tell:
 * a denoiser gives a sample for each sample, but a whole hop of them at once.
 */
function findHop(pulsed: PulsedModel): number {
  const slowest = pulsed.outputs.reduce((a, b) => (b.rate.in / b.rate.out > a.rate.in / a.rate.out ? b : a));
  const frame = randomInputs(pulsed.inputs, 1, seededRandom());
  const session = pulsed.createSession();
  const arrivals: number[] = [];
  for (
    let pushed = 0;
    arrivals.length < 4 && pushed < 4 * (Math.abs(slowest.latency) + slowest.rate.in + 1);
    pushed++
  ) {
    if (session.push(frame)[slowest.name].data.length > 0) arrivals.push(pushed);
  }
  session.dispose();
  const [before = 0, last = slowest.rate.in] = arrivals.length > 1 ? arrivals.slice(-2) : [];
  const hop = last - before;
  return takesSamples(pulsed) ? hop * Math.ceil(LEAST_SAMPLES / hop) : hop;
}

/** The microseconds of each push, sorted, once the stream is under way and the code is warm. */
function timePushes(pulsed: PulsedModel, frames: number, seconds: number): Float64Array {
  const random = seededRandom();
  const chunks = Array.from({ length: 16 }, () => randomInputs(pulsed.inputs, frames, random));
  const session = pulsed.createSession();
  const measure = (least: number, milliseconds: number) => {
    const times: number[] = [];
    for (let spent = 0; times.length < least || (spent < milliseconds && times.length < MOST_PUSHES);) {
      const start = performance.now();
      session.push(chunks[times.length % chunks.length]);
      const time = performance.now() - start;
      times.push(time * 1000);
      spent += time;
    }
    return times;
  };
  measure(Math.max(...pulsed.outputs.map(({ latency }) => latency)) / frames + 10, seconds * 250);
  return Float64Array.from(measure(LEAST_PUSHES, seconds * 1000)).sort();
}

/** The multiplications a microsecond that this machine reaches at best: on a product of matrices that stay in its cache. */
async function measurePeak(): Promise<number> {
  const [rows, size] = [64, 256];
  const weights = tensorOf('float32', [size, size], Float32Array.from({ length: size * size }, seededRandom()));
  const model = await pipeline((p) => ({ y: p.op('MatMul', [p.input('x', { dims: ['T', size] }), weights]) }));
  const [fastest] = timePushes(model.pulsify({ pulse: rows }), rows, 0.1);
  return (rows * size * size) / fastest;
}

const sum = (entries: ProfileEntry[], field: 'microseconds' | 'multiplies') =>
  entries.reduce((total, entry) => total + entry[field], 0);

function byOperator(profile: ProfileEntry[], peak: number): OperatorTime[] {
  const times = [...new Set(profile.map(({ op }) => op))].map((op) => {
    const entries = profile.filter((entry) => entry.op === op);
    return {
      op,
      calls: entries.length,
      microseconds: sum(entries, 'microseconds'),
      limit: sum(entries, 'multiplies') / peak,
    };
  });
  return times.sort((a, b) => b.microseconds - a.microseconds);
}

function describeProfile(profile: ProfileEntry[], peak: number): string[] {
  const total = sum(profile, 'microseconds');
  const cells = (microseconds: number, limit: number) => [
    microseconds.toFixed(2),
    `${((100 * microseconds) / (total || 1)).toFixed(1)}%`,
    limit ? limit.toFixed(2) : '-',
  ];
  const slowest = profile.toSorted((a, b) => b.microseconds - a.microseconds).slice(0, SLOWEST_SHOWN);
  return [
    `Time per operator, beside its multiplications alone at this machine's ${figure(peak / 1000)} GMAC/s`,
    ...columns(
      [
        ['operator', 'calls', 'us', 'share', 'limit us'],
        ...byOperator(profile, peak).map(({ op, calls, microseconds, limit }) => [
          op,
          String(calls),
          ...cells(microseconds, limit),
        ]),
        ['all', String(profile.length), ...cells(total, sum(profile, 'multiplies') / peak)],
      ],
      1,
    ),
    '',
    'Slowest calls',
    ...columns(
      [
        ['node', 'operator', 'kernel', 'us', 'share', 'limit us'],
        ...slowest.map(({ node, op, kernel, microseconds, multiplies }) => [
          node,
          op,
          kernel,
          ...cells(microseconds, multiplies / peak),
        ]),
      ],
      3,
    ),
  ];
}

export default async function bench(name: string, flags: BenchFlags): Promise<void> {
  const subject = await openSubject(name, flags);
  const frames = flags.pulse ?? findHop(openStream(subject.model, subject.options));
  const pulsed = openStream(subject.model, { ...subject.options, pulse: frames });
  const times = timePushes(pulsed, frames, flags.seconds);
  const [median, p99, worst] = [0.5, 0.99, 1].map((share) => times[Math.ceil(share * times.length) - 1]);
  const mean = times.reduce((total, time) => total + time) / times.length;
  const hop = flags.hop ?? (takesSamples(pulsed) ? 1 : undefined);
  const realTimeFactor = hop && subject.sampleRate ? mean / ((1e6 * frames * hop) / subject.sampleRate) : undefined;
  const profile = pulsed.profile(frames, Math.min(Math.ceil(times.length / 4), 2000));
  const peak = await measurePeak();

  if (flags.json) {
    const operators = byOperator(profile, peak);
    return printJson({
      name,
      frames,
      pushes: times.length,
      microseconds: { median, p99, worst, mean },
      realTimeFactor,
      operators,
      calls: profile,
    });
  }
  const speed = realTimeFactor
    ? `${realTimeFactor.toPrecision(3)} (${figure(1 / realTimeFactor)}x real time)`
    : `unknown without ${[!subject.sampleRate && '--rate', !hop && '--hop'].filter(Boolean).join(' and ')}`;
  print(
    `${name}: ${figure(times.length)} pushes of ${counted(frames, takesSamples(pulsed) ? 'sample' : 'frame')}`,
    ...columns([
      ['median', `${figure(median)} us`],
      ['99th percentile', `${figure(p99)} us`],
      ['worst', `${figure(worst)} us`],
      ['real-time factor', speed],
    ]),
    '',
    ...describeProfile(profile, peak),
  );
}
