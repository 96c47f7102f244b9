// A case is a model with inputs for it, as plain data:
//
//   { name, kind: 'step' | 'stream' | 'whole', model: PortableModel, inputs, options, hop, slide, first }
//
// `inputs` hold one clip, `options` make the stream, and `first` is a step model's state at the start.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadModel, PulsifyError } from 'pulsify';
import { mapValues, randomTensor, tensor, volume } from '../tests/support/tensors.js';
import { generatedCases } from './models.js';
import { speechLike } from './signals.js';

const STEPS = 50;

const byName = (items, change) => Object.fromEntries(items.map((item) => [item.name, change(item)]));

async function toCase({ name, kind, bytes, model: path, inputs, state = {}, constants = {}, outputs, hop = 1, slide }) {
  const stepped = kind === 'step';
  const model = await loadModel(bytes ?? path);
  const portable = model.toPortable();
  model.dispose();
  return {
    name,
    kind: kind === 'refuse' ? 'whole' : kind,
    model: portable,
    hop,
    slide,
    inputs: mapValues(inputs, ({ dims, audio, type, range }) => {
      const clip = stepped ? [STEPS, ...dims] : dims;
      return audio ? tensor(clip, speechLike(volume(clip))) : randomTensor(clip, { type, range });
    }),
    first: mapValues(state, ({ dims, type }) => tensor(dims, 0, type)),
    options: {
      ...(stepped ? { state: mapValues(state, ({ from }) => from) } : { axis: mapValues(inputs, ({ axis }) => axis) }),
      dims: mapValues({ ...inputs, ...state }, ({ dims, axis }) => (axis === undefined ? dims : dims.with(axis, -1))),
      constants: mapValues(constants, ({ dims, value, type }) => tensor(dims, value, type)),
      outputs: Object.keys(outputs),
      pulse: hop,
    },
  };
}

/** What `make` returns, or nothing if the model does not work that way. */
function attempt(make) {
  try {
    return make();
  } catch (error) {
    if (!(error instanceof PulsifyError)) throw error;
  }
}

/** Describes a model that no cases.json does: as a step or a stream if it is one with no options, else as a whole. */
async function describe(name, path) {
  const model = await loadModel(path);
  const closed = ({ type, dims }) => ({
    type,
    dims: dims.map((dim, axis) => (typeof dim === 'number' ? dim : axis === 0 && dims.length > 1 ? 1 : 256)),
    range: [0, 1],
  });
  const outputs = byName(model.outputs, () => ({}));
  const stepped = attempt(() => model.stepwise());
  if (stepped && stepped.inputs.length < model.inputs.length) {
    const states = model.inputs.filter((input) => input.name in stepped.state);
    const state = byName(states, (input) => ({ ...closed(input), from: stepped.state[input.name] }));
    const inputs = byName(stepped.inputs, ({ type, dims }) => closed({ type, dims: dims.slice(1) }));
    return { name, model: path, kind: 'step', inputs, state, outputs: byName(stepped.outputs, () => ({})) };
  }
  const pulsed = attempt(() => model.pulsify());
  if (!pulsed) return { name, model: path, kind: 'whole', inputs: byName(model.inputs, closed), outputs };
  const samples = volume(pulsed.inputs[0].dims) === -1;
  const hop = Math.max(samples ? 128 : 1, ...pulsed.outputs.map(({ rate }) => rate.in));
  const clip = ({ type, axis, dims }) => ({ type, axis, dims: dims.with(axis, 100 * hop), audio: samples });
  return { name, model: path, kind: 'stream', inputs: byName(pulsed.inputs, clip), outputs, hop };
}

/** For each model, its name and a function that describes it. The peer reads only ONNX. */
function listModels(folder) {
  const listed = (entries) => entries.map((entry) => [entry.name, () => entry]);
  if (!folder) return listed(generatedCases());
  const list = join(folder, 'cases.json');
  if (existsSync(list)) {
    const entries = JSON.parse(readFileSync(list, 'utf8')).filter(({ model }) => model.endsWith('.onnx'));
    const timed = entries.filter(({ untimed, slide }) => !untimed || slide);
    return listed(timed.map((entry) => ({ ...entry, model: join(folder, entry.model) })));
  }
  const files = readdirSync(folder, { recursive: true }).filter((file) => file.endsWith('.onnx'));
  return files.sort().map((file) => [file, () => describe(file, join(folder, file))]);
}

/** The cases of a folder, or else the generated ones, whose names match `pattern`. Those that fail go to `onError`. */
export async function loadCases(folder, pattern, onError) {
  const cases = [];
  for (const [name, entry] of listModels(folder).filter(([name]) => pattern.test(name))) {
    try {
      cases.push(await toCase(await entry()));
    } catch (error) {
      onError(name, error);
    }
  }
  return cases;
}

/** The folder of the recipes' weights: the one given, or `models` inside it, or else the one in `PULSIFY_MODELS`. */
export function weightsIn(folder) {
  if (!folder) return process.env.PULSIFY_MODELS;
  return existsSync(join(folder, 'models')) ? join(folder, 'models') : folder;
}
