// Random graphs. A seed becomes a list of step seeds, and any sublist of those is a graph too, so failures shrink.
import { onnxModel } from '../../support/onnx.js';
import { createRandom } from '../../support/random.js';
import { FRAME_STEPS } from './frame-steps.js';
import { HAZARDS } from './hazards.js';
import { JOINS } from './joins.js';
import { axisOf, PERIOD, range, Scope, TIME, Unfit } from './scope.js';
import { STATE_STEPS } from './state-steps.js';
import { TIME_STEPS } from './time-steps.js';

const CONVOLUTIONS = { convolve: TIME_STEPS.convolve };
const COMMON = [
  FRAME_STEPS,
  FRAME_STEPS,
  FRAME_STEPS,
  FRAME_STEPS,
  TIME_STEPS,
  TIME_STEPS,
  TIME_STEPS,
  CONVOLUTIONS,
  JOINS,
  JOINS,
];
const FAMILIES = {
  stream: COMMON,
  hazard: [...COMMON, HAZARDS, HAZARDS],
  step: [...COMMON, STATE_STEPS, STATE_STEPS, STATE_STEPS, STATE_STEPS, HAZARDS],
};

/** The plan of a graph: its kind, a seed for its inputs, and a seed for each step. */
export function planGraph(seed) {
  const random = createRandom(seed);
  const draw = () => random.integer(0, 2 ** 30);
  const kind = random.pick(['stream', 'stream', 'stream', 'stream', 'hazard', 'step']);
  return { kind, seed: draw(), steps: range(random.integer(1, 12)).map(draw) };
}

function addInput(s, name) {
  const frame = s.random.pick([
    () => [1, 1],
    () => [1, s.channels()],
    () => [2, s.channels()],
    () => [1, s.random.integer(1, 5), s.channels()],
    () => [s.channels()],
  ])();
  const dims = frame.toSpliced(s.random.chance() ? frame.length : s.random.integer(0, frame.length), 0, TIME);
  const declared = dims.with(dims.indexOf(TIME), s.fixed ? s.frames : 'T');
  return { wire: s.g.input(name, declared), dims, length: (frames) => frames };
}

/** Tries steps until one fits, mostly on the newest value. Returns its family. */
function addStep(s, families, states) {
  for (;;) {
    const lists = [s.g.nodes, s.g.initializers, s.g.inputs, s.settings, states];
    const [counts, shortest] = [lists.map((list) => list.length), s.shortest];
    const [family, x] = [s.random.pick(families), s.random.chance(0.85) ? s.values.at(-1) : s.random.pick(s.values)];
    try {
      s.values.push(s.random.pick(Object.values(family))(s, x));
      return family;
    } catch (error) {
      if (!(error instanceof Unfit)) throw error;
      lists.forEach((list, index) => (list.length = counts[index]));
      s.shortest = shortest;
    }
  }
}

/**
 * The model of a plan, with what a test must know: `options` to stream it, the `length` to try, the `shortest` input
 * that has a result, and whether it is `hazardous`, so that a refusal is right.
 */
export function buildGraph({ kind, seed, steps }) {
  const random = createRandom(seed);
  const length =
    kind === 'step'
      ? random.pick([1, 1, 1, 2, 4, 9])
      : (random.chance(0.04) ? 50 : 5) * PERIOD + random.integer(0, PERIOD);
  const graph = { kind, length };
  const build = (g) => {
    const [s, states] = [Object.assign(new Scope(g, length, kind === 'step'), { random }), []];
    s.hold = (dims, update) => {
      const name = `state_${states.length}`;
      const [result, next] = update(g.input(name, dims));
      states.push({ name, next });
      return result;
    };
    s.values = (random.chance(0.2) ? ['w', 'x'] : ['x']).map((name) => addInput(s, name));
    const axis = Object.fromEntries(s.values.map((x) => [x.wire.name, axisOf(x)]));
    const pulse = random.pick([undefined, 1, 3, 16]);
    const others = range(random.pick([0, 0, 1, 2])).map(() => random.real(0, 1));
    for (const step of steps) {
      s.random = createRandom(step);
      if (addStep(s, FAMILIES[kind], states) === HAZARDS) graph.hazardous = kind !== 'step';
    }
    const state = Object.fromEntries(states.map(({ name }) => [name, `${name}_out`]));
    Object.assign(graph, { shortest: s.shortest, options: { ...(s.fixed ? { state } : { axis }), pulse } });
    for (const { name, role, value } of s.settings) (graph.options[role] ??= {})[name] = value;
    const results = [s.values.at(-1), ...others.map((share) => s.values[Math.floor(share * s.values.length)])];
    return Object.fromEntries([
      ...results.map(({ wire }, index) => [`y${index}`, wire]),
      ...states.map(({ name, next }) => [`${name}_out`, next]),
    ]);
  };
  // Before opset 22, ONNX infers another shape for `ceil_mode` than the reference computes.
  return Object.assign(graph, { bytes: onnxModel(build, { seed, opset: 22 }) });
}
