// One case, done by both runtimes. Nothing is timed until their results agree. This file also runs in browsers.
import { fromPortable } from 'pulsify';
import {
  concatTensors,
  expectAllClose,
  mapValues,
  sliceTensor,
  stackTensors,
  volume,
} from '../tests/support/tensors.js';
import { race } from './timing.js';

const axisOf = ({ options }, name) => options.axis?.[name] ?? 0;
const cut = (c, from, to) => mapValues(c.inputs, (x, name) => sliceTensor(x, axisOf(c, name), from, to));
const flat = (tensors) => mapValues(tensors, (x) => ({ type: x.type, dims: [volume(x.dims)], data: x.data }));
const expectSame = (ours, peers) => expectAllClose(flat(ours), flat(peers), { tolerance: 2e-3 });

export const lengthOf = (c) => Object.entries(c.inputs).map(([name, x]) => x.dims[axisOf(c, name)])[0];

/** The clip of a case, as the chunks of a live stream. */
export const hopsOf = (c) =>
  Array.from({ length: Math.ceil(lengthOf(c) / c.hop) }, (_, index) =>
    cut(c, index * c.hop, Math.min(lengthOf(c), (index + 1) * c.hop)),
  );

export function openStream(c) {
  const model = fromPortable(c.model);
  const pulsed = c.kind === 'step' ? model.stepwise(c.options) : model.pulsify(c.options);
  model.dispose();
  return pulsed;
}

/** The peer's session for a case, with `feed` to turn tensors into its inputs. */
export async function openPeer(ort, { model, options }) {
  const externalData = Object.entries(model.externalData ?? {}).map(([path, data]) => ({ path, data }));
  const session = await ort.InferenceSession.create(model.bytes, { externalData, logSeverityLevel: 4 });
  const feed = (tensors) =>
    mapValues({ ...options.constants, ...tensors }, ({ type, data, dims }) => new ort.Tensor(type, data, dims));
  return { session, feed };
}

/** The peer's work for a clip: a run for each step, for each window of a fixed-length model, or else for all of it. */
function peerWork({ session, feed }, c) {
  const { state, outputs } = c.options;
  const withoutSteps = (chunk) => mapValues(chunk, (x) => ({ ...x, dims: x.dims.slice(1) }));
  const windows = ({ size, hop }) =>
    Array.from({ length: Math.floor((lengthOf(c) - size) / hop) + 1 }, (_, at) => cut(c, at * hop, at * hop + size));
  const feeds = (state ? hopsOf(c).map(withoutSteps) : c.slide ? windows(c.slide) : [c.inputs]).map(feed);
  const wanted = [...new Set([...outputs, ...Object.values(state ?? {})])];
  const first = feed(c.first);
  return async (results) => {
    let carried = first;
    for (const inputs of feeds) {
      const result = await session.run({ ...inputs, ...carried }, wanted);
      if (state) carried = mapValues(state, (output) => result[output]);
      results?.push(result);
    }
  };
}

async function raceWith(ort, c, ourWork, ourResult, count) {
  const peer = await openPeer(ort, c);
  const [work, results] = [peerWork(peer, c), []];
  await work(results);
  const stacked = c.options.outputs.map((name) => [name, stackTensors(results.map((result) => result[name]))]);
  expectSame(ourResult, Object.fromEntries(stacked));
  const row = { name: c.name, ...(await race(ourWork, work, count)) };
  await peer.session.release();
  return row;
}

/** `run` against the peer's, per clip. */
async function raceRun(ort, c) {
  const model = fromPortable(c.model);
  const [inputs, options] = [{ ...c.options.constants, ...c.inputs }, { outputs: c.options.outputs }];
  const run = () => model.run(inputs, options);
  return raceWith(ort, c, run, run(), 1).finally(() => model.dispose());
}

/** One `push` for each hop against the peer's work for the clip, per hop. */
async function racePushes(ort, c) {
  const pulsed = openStream(c);
  const [session, hops] = [pulsed.createSession(), hopsOf(c)];
  const results = [...hops.map((hop) => session.push(hop)), session.flush()];
  const joined = pulsed.outputs.map(({ name, axis }) => {
    const parts = results.map((result) => result[name]);
    const whole = concatTensors(parts, axis);
    const frames = () => Array.from({ length: whole.dims[axis] }, (_, at) => sliceTensor(whole, axis, at, at + 1));
    return [name, c.slide ? stackTensors(frames()) : whole];
  });
  const pushClip = () => {
    session.reset();
    for (const hop of hops) session.push(hop);
    session.flush();
  };
  return raceWith(ort, c, pushClip, Object.fromEntries(joined), hops.length).finally(() => {
    for (const handle of [session, pulsed]) handle.dispose();
  });
}

const RACES = {
  step: [racePushes, ({ kind }) => kind === 'step'],
  whole: [raceRun, ({ kind, slide }) => kind !== 'step' && !slide],
  live: [racePushes, ({ kind, slide }) => kind === 'stream' && !slide],
  windows: [racePushes, ({ slide }) => slide !== undefined],
};

/** A row for each case that a race applies to, then their geometric mean. `ort` is the peer's module. */
export async function* raceRows(kind, ort, cases) {
  const [raceCase, applies] = RACES[kind];
  const rows = [];
  for (const c of cases.filter(applies)) {
    const row = await raceCase(ort, c).catch((error) => ({ name: c.name, error: error.message ?? String(error) }));
    if (!row.error) rows.push(row);
    yield row;
  }
  const mean = (side) => Math.exp(rows.reduce((sum, row) => sum + Math.log(row[side]), 0) / rows.length);
  if (rows.length > 1) yield { name: 'geometric mean', unit: 'us', ours: mean('ours'), peer: mean('peer') };
}
