// Does the slow part of starting a node on the page's thread, so that the audio thread has only memory to copy.
import { loadEngine } from '../core/binary.js';
import { Engine } from '../core/engine.js';
import { PulsifyError } from '../core/errors.js';
import { captureSessions, type SessionImage } from '../core/image.js';
import { openIn } from '../core/portable.js';
import type { ControlInfo, Controls, Handle, Model, StreamOutput } from '../core/types.js';
import { adaptAudio } from '../pipeline/index.js';
import { loadRecipe } from '../recipes/index.js';
import type { NodeOptions, Playable } from './options.js';
import { CONTROL_PARAMETERS, type Layout, type ReportedOutput } from './protocol.js';
import { measureCost, measureDelay, type Cost } from './rehearsal.js';

/** Warm sessions, ready to be moved to another thread. */
export interface Prepared {
  layout: Layout;
  image: SessionImage;
  cost: Cost;
  /** The rate at which the model itself runs. */
  modelRate: number;
  /** The first value of each of `layout.controls`. */
  controlValues: number[];
}

/** Builds a model's sessions for a context, between resamplers, and rehearses them. */
export async function prepare(context: BaseAudioContext, model: Playable, options: NodeOptions): Promise<Prepared> {
  const handles: Handle[] = [];
  const own: Own = (handle) => (handles.push(handle), handle);
  try {
    return await build(
      context,
      typeof model === 'string' ? own(await loadRecipe(model, options)) : model,
      options,
      own,
    );
  } finally {
    for (const handle of handles) handle.dispose();
  }
}

/** Marks a handle to be disposed of once the image is made. */
type Own = <Type extends Handle>(handle: Type) => Type;

async function build(context: BaseAudioContext, model: Model, options: NodeOptions, own: Own): Promise<Prepared> {
  const { sampleRate, renderQuantumSize: quantum = 128 } = context as BaseAudioContext & { renderQuantumSize?: number };
  if (!model?.inputs) throw new PulsifyError('INVALID_INPUT', "The model must be a loaded one, or a recipe's name.");
  const { channelCount: channels = 1, reportInput = false, sampleRate: modelRate = model.sampleRate } = options;
  if (modelRate === undefined)
    throw new PulsifyError('INVALID_INPUT', 'The model does not know its sample rate. Give it as `sampleRate`.');

  const adapted = await adaptAudio(model, { ...options, sampleRate, modelRate, pulse: quantum });
  const portable = own(adapted.model).toPortable();
  const engine = new Engine(await loadEngine());
  const pulsed = own(own(openIn(engine, portable)).pulsify(adapted.options));
  const sessions = Array.from({ length: channels }, () => own(pulsed.createSession()));

  const played = pulsed.outputs.filter(({ name }) => adapted.audioOutputs.includes(name));
  const controls = scalarsOf(pulsed.controls, options.controls);
  const layout: Layout = {
    sampleRate,
    quantum,
    channels,
    delay: await measureDelay(sessions[0], played, quantum),
    played: played.map(({ name }) => name),
    reported: pulsed.outputs.filter((output) => !played.includes(output)).map((each) => describe(each, sampleRate)),
    controls: [...controls.keys()],
    reportInput,
  };
  const cost = await measureCost(sessions, pulsed.outputs, layout, options.signal);
  const image = captureSessions(engine, pulsed, sessions);
  return { layout, image, cost, modelRate, controlValues: [...controls.values()] };
}

function describe({ name, type, dims, axis, rate }: StreamOutput, sampleRate: number): ReportedOutput {
  return { name, type, frameDims: dims.toSpliced(axis, 1), frameDuration: rate.in / rate.out / sampleRate };
}

/** The controls that an AudioParam can carry, with their first values. */
function scalarsOf(controls: readonly ControlInfo[], values: Controls = {}): Map<string, number> {
  const scalars = new Map<string, number>();
  for (const { name, type, dims } of controls) {
    const value = values[name];
    if (type === 'float32' && dims.every((dim) => dim === 1))
      scalars.set(name, Number(typeof value === 'object' ? value.data[0] : value));
  }
  if (scalars.size > CONTROL_PARAMETERS.length)
    throw new PulsifyError('LIMIT', `A node takes ${CONTROL_PARAMETERS.length} scalar controls, not ${scalars.size}.`);
  return scalars;
}
