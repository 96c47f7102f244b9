// The one contract that every stream keeps, whatever made it.
import { loadModel } from 'pulsify';
import { createRandom } from './random.js';
import { stepByHand, withReference } from './reference.js';
import { concatTensors, expectAllClose, mapValues, randomTensor, sliceTensor, tensor } from './tensors.js';

const byName = (items, change) => Object.fromEntries(items.map((item) => [item.name, change(item)]));
const lengthOf = (pulsed, inputs) => inputs[pulsed.inputs[0].name].dims[pulsed.inputs[0].axis];
const framesOf = (result, { name, axis }) => result[name].dims[axis];

/** The frames from `from` up to `to` of every streamed input. */
export const chunkOf = (pulsed, inputs, from, to) =>
  byName(pulsed.inputs, ({ name, axis }) => sliceTensor(inputs[name], axis, from, to));

/** Results of `push` and `flush`, joined in time. */
export const joinResults = (pulsed, results) =>
  byName(pulsed.outputs, ({ name, axis }) =>
    concatTensors(
      results.map((result) => result[name]),
      axis,
    ),
  );

/** `length` random frames of every streamed input. */
export const randomInputs = (pulsed, length, { seed, random = createRandom(seed), range } = {}) =>
  byName(pulsed.inputs, ({ type, axis, dims }) => randomTensor(dims.with(axis, length), { random, range, type }));

/** Pushes the frames from `from` up to `to`, in chunks of `size` (a number or a function), and returns each result. */
export function pushInChunks(pulsed, session, inputs, size, from = 0, to = lengthOf(pulsed, inputs)) {
  const results = [];
  for (let at = from; at < to;) {
    const end = Math.min(to, at + (typeof size === 'function' ? size() : size));
    const chunk = chunkOf(pulsed, inputs, at, end);
    results.push(session.push(chunk));
    for (const { data } of Object.values(chunk)) new Uint8Array(data.buffer).fill(0xff); // The session must not keep it.
    at = end;
  }
  return results;
}

/** The whole output of a new session that is given `inputs` in chunks. */
export function streamThrough(pulsed, inputs, size = Infinity) {
  const session = pulsed.createSession();
  const results = [...pushInChunks(pulsed, session, inputs, size), session.flush()];
  session.dispose();
  return joinResults(pulsed, results);
}

/** Holds the results of pushing one frame at a time to the declared latency, once the stream is under way. */
function expectLatency(output, results) {
  const { name, rate, latency } = output;
  // The first frames may wait longer than the rest, as for a reflection or a head that is joined on.
  const start = Math.max(results.length / 2, 2 * results.findIndex((result) => framesOf(result, output) > 0));
  let [out, worst] = [0, -Infinity];
  results.forEach((result, index) => {
    const frames = framesOf(result, output);
    if (frames > 0 && index >= start) worst = Math.max(worst, index - (out * rate.in) / rate.out);
    out += frames;
  });
  const due = Math.floor(((results.length - 1 - latency) * rate.out) / rate.in + 1e-9) + 1;
  if (out < due) throw new Error(`'${name}' has ${out} frames out after ${results.length} in, but ${due} are due`);
  const seenEnough = results.length - start >= Math.max(latency + rate.in, 2 * rate.in);
  if (worst > latency + 1e-6 || (seenEnough && worst < latency - 1e-6)) {
    throw new Error(`'${name}' declares latency ${latency} at rate ${rate.in}:${rate.out}, but shows ${worst}`);
  }
}

/** Cuts one input in several ways, across a clone and a reset, and holds each whole result to `expected`. */
function expectAnyCut(pulsed, inputs, expected, { random, timing, ...closeness }) {
  const length = lengthOf(pulsed, inputs);
  const ragged = () => random.pick([0, 1, 2, random.integer(1, 1 + length / 4)]);
  const check = (how, results) => {
    const label = `${length} frames ${how}: output`;
    expectAllClose(joinResults(pulsed, results), expected, { ...closeness, label });
  };
  const session = pulsed.createSession();
  const singly = pushInChunks(pulsed, session, inputs, 1);
  check('one at a time', [...singly, session.flush()]);
  if (timing) for (const output of pulsed.outputs) expectLatency(output, singly);

  session.reset();
  const cut = random.integer(0, length);
  const head = pushInChunks(pulsed, session, inputs, ragged, 0, cut);
  for (const output of pulsed.outputs) {
    const [now, before] = [head, singly.slice(0, cut)].map((all) => all.reduce((n, r) => n + framesOf(r, output), 0));
    if (now !== before) throw new Error(`'${output.name}' has ${now} or ${before} frames out after ${cut}, by the cut`);
  }
  const clone = session.clone();
  pushInChunks(pulsed, session, randomInputs(pulsed, 5, { random, range: [0, 1] }), Infinity);
  session.reset();
  check('in ragged chunks, cloned midway', [
    ...head,
    ...pushInChunks(pulsed, clone, inputs, ragged, cut),
    clone.flush(),
  ]);
  check('in one push, after a reset midway', [...pushInChunks(pulsed, session, inputs, Infinity), session.flush()]);
  for (const handle of [session, clone]) handle.dispose();
}

/** How many frames at the start of an output are the same in all `results`. */
function commonFrames(results, { name, axis }) {
  const frame = (result, index) => sliceTensor(result[name], axis, index, index + 1).data;
  const near = (a, b) => a.every((value, index) => Math.abs(Number(value - b[index])) < 1e-5);
  const shared = (index) => (result) =>
    index < result[name].dims[axis] && near(frame(result, index), frame(results[0], index));
  let count = 0;
  while (results.every(shared(count))) count++;
  return count;
}

/**
 * Throws if a frame waits although the input so far determines it, which `offline` shows by giving that frame the same
 * value whether the input ends or goes on in any of several ways. It can be wrong where a model ignores a value by
 * chance, as Relu does.
 */
async function expectPrompt(pulsed, offline, inputs, random) {
  const length = lengthOf(pulsed, inputs);
  for (let cut = length - 5; cut < length; cut++) {
    const head = chunkOf(pulsed, inputs, 0, cut);
    const results = [await offline(head)];
    for (const range of [
      [-4, -2],
      [2, 4],
      [-4, 4],
    ]) {
      const rest = randomInputs(pulsed, length, { random, range });
      results.push(
        await offline(byName(pulsed.inputs, ({ name, axis }) => concatTensors([head[name], rest[name]], axis))),
      );
    }
    const session = pulsed.createSession();
    const pushed = session.push(head);
    session.dispose();
    for (const output of pulsed.outputs) {
      const [out, known] = [framesOf(pushed, output), commonFrames(results, output)];
      if (out < known) throw new Error(`${cut} frames determine ${known} of '${output.name}', but ${out} are out`);
    }
  }
}

/**
 * Throws unless a stream keeps the promise: however its input is cut, `push` and `flush` give what `offline(inputs)`
 * gives, frames leave as `rate` and `latency` say, and no smaller latency would be true.
 *
 * `length` random frames in `range` go in, or else `inputs`. The stream is also ended after each of `shortLengths`:
 * where that is under `shortest` or `offline` throws, there is no result, and the stream only has to end without an
 * error. `prompt` adds `expectPrompt`.
 */
export async function expectContract(pulsed, offline, options = {}) {
  const {
    length = 64,
    shortLengths = [0, 1, 2, 3, 5, 8],
    shortest = 1,
    seed,
    range,
    inputs: given,
    prompt,
    ...closeness
  } = options;
  const random = createRandom(seed);
  const inputs = given ?? randomInputs(pulsed, length, { random, range });
  const streamed = (outputs) => byName(pulsed.outputs, ({ name }) => outputs[name]);
  expectAnyCut(pulsed, inputs, streamed(await offline(inputs)), { random, timing: true, ...closeness });
  if (prompt) await expectPrompt(pulsed, offline, inputs, random);

  for (const short of shortLengths.filter((frames) => frames <= lengthOf(pulsed, inputs))) {
    const head = chunkOf(pulsed, inputs, 0, short);
    const expected = short >= shortest && (await (async () => offline(head))().catch(() => undefined));
    if (expected) expectAnyCut(pulsed, head, streamed(expected), { random, ...closeness });
    else streamThrough(pulsed, head);
  }
}

const asTensors = (model, values) =>
  mapValues(values, (value, name) => {
    const { type, dims } = model.inputs.find((input) => input.name === name);
    return typeof value === 'object' ? value : tensor(dims, value, type);
  });

/**
 * Pulsifies an offline ONNX model with `options`, and holds the stream, and `run` at each length tried, to onnxruntime's
 * offline run. `contract` is as for `expectContract`. Returns the stream's outputs, for their rate and latency.
 */
export async function expectStreams(bytes, options = {}, contract = {}) {
  const model = await loadModel(bytes);
  const pulsed = model.pulsify(options);
  const fixed = asTensors(model, { ...options.constants, ...options.controls });
  await withReference(bytes, async (run) => {
    const runs = [];
    const offline = async (streamed) => {
      const inputs = { ...fixed, ...streamed };
      runs.push([inputs, await run(inputs)]);
      return runs.at(-1)[1];
    };
    await expectContract(pulsed, offline, contract);
    // The first length gets a plan of its own, and the others take the path for any length.
    const [[whole]] = runs;
    for (const frames of [1, 6].map((fewer) => lengthOf(pulsed, whole) - fewer)) {
      if (frames >= (contract.shortest ?? 1)) await offline(chunkOf(pulsed, whole, 0, frames)).catch(() => {});
    }
    for (const [inputs, expected] of runs) {
      expectAllClose(model.run(inputs), expected, {
        ...contract,
        label: `run on ${lengthOf(pulsed, inputs)} frames: output`,
      });
    }
  });
  const { outputs } = pulsed;
  for (const handle of [pulsed, model]) handle.dispose();
  return outputs;
}

/**
 * The same for a model exported as one step, against onnxruntime stepped by hand with the pairs in `state`.
 * `options` go to `stepwise`, and are by default just those pairs.
 */
export async function expectSteps(bytes, state, options = { state }, contract = {}) {
  const model = await loadModel(bytes);
  const pulsed = model.stepwise(options);
  const declared = (name) => model.inputs.find((input) => input.name === name);
  const zeros = mapValues(state, (_, name) => {
    const dims = options.dims?.[name] ?? declared(name).dims.map((dim) => (typeof dim === 'string' ? 1 : dim));
    return tensor(dims, 0, declared(name).type);
  });
  const first = { ...zeros, ...asTensors(model, { ...options.constants, ...options.controls }) };
  await withReference(bytes, (run) =>
    expectContract(pulsed, (inputs) => stepByHand(run, inputs, state, first), { length: 24, ...contract }),
  );
  for (const handle of [pulsed, model]) handle.dispose();
}
