import type { Model, PulsedModel, Tensor } from '../core/types.js';
import { frameSize } from '../streams/transformer.js';
import { openModel } from '../node/open-model.js';
import type { OpenStreamOptions } from '../streams/open.js';
import type { ModelFlags } from './flags.js';
import { withProgress } from './terminal.js';

/** MODEL, with what the flags say of it. */
export interface Subject {
  model: Model;
  sampleRate: number | undefined;
  options: OpenStreamOptions;
}

async function readValues(
  model: Model,
  values: ModelFlags['constants'],
): Promise<Record<string, Tensor | number> | undefined> {
  if (!values) return undefined;
  const read: Record<string, Tensor | number> = {};
  for (const [name, value] of Object.entries(values)) {
    const type = model.inputs.find((input) => input.name === name)?.type ?? 'float32';
    read[name] = typeof value === 'number' ? value : await (await import('./npy.js')).readNpy(value, type);
  }
  return read;
}

export async function openSubject(name: string, flags: ModelFlags): Promise<Subject> {
  const { rate, models, inputs, axis, state, stepwise, dims, outputs, pulse } = flags;
  const model = await withProgress((update) =>
    openModel(name, {
      sampleRate: rate,
      models,
      inputs,
      onProgress: (loaded, total) => update(loaded, total, 'loading'),
    }),
  );
  const constants = await readValues(model, flags.constants);
  const controls = await readValues(model, flags.controls);
  return {
    model,
    sampleRate: rate ?? model.sampleRate,
    options: { axis, state, stepwise, dims, constants, controls, outputs, pulse },
  };
}

/** Whether a frame of the input is one sample of audio. */
export function takesSamples({ inputs }: PulsedModel): boolean {
  return inputs.length === 1 && frameSize(inputs[0]) === 1;
}

/** The state pairs of a stream that goes step by step, which may be none. Nothing for one that is pulsified. */
export function stateOf({ options }: Subject, { state }: PulsedModel): Record<string, string> | undefined {
  return options.stepwise || Object.keys(state).length > 0 ? state : undefined;
}
