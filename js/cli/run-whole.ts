// What a stream should give, computed by `Model.run` alone.

import type { PulsedModel, Tensor, Tensors } from '../core/types.js';
import { product } from '../node/numbers.js';
import { stateOf, type Subject } from './model.js';
import { joinFrames, sliceFrames, tensorOf } from './tensors.js';

/** An input that holds `value` throughout. Its open dims are those of --dims, or else 1. */
function filled({ model, options }: Subject, name: string, value: number | bigint): Tensor {
  const { type, dims } = model.inputs.find((input) => input.name === name)!;
  const sizes = options.dims?.[name] ?? dims.map((dim) => (typeof dim === 'number' ? dim : 1));
  return tensorOf(type, sizes, Array<number | bigint>(product(sizes)).fill(value));
}

function mapValues<T, U>(record: Record<string, T>, map: (value: T, name: string) => U): Record<string, U> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, map(value, name)]));
}

/** One run for an offline model. A model that is one step is run once a step, with its state fed back. */
export function runWhole(subject: Subject, pulsed: PulsedModel, inputs: Tensors): Tensors {
  const { model, options } = subject;
  const fixed = mapValues({ ...options.constants, ...options.controls }, (value, name) =>
    typeof value === 'object' ? value : filled(subject, name, value),
  );
  const names = pulsed.outputs.map(({ name }) => name);
  const pairs = stateOf(subject, pulsed);
  if (!pairs) return model.run({ ...fixed, ...inputs }, { outputs: names });

  let state = mapValues(pairs, (_, name) => filled(subject, name, 0));
  const steps = Array.from({ length: Object.values(inputs)[0].dims[0] }, (_, step) => {
    const frame = mapValues(inputs, (tensor) => ({ ...sliceFrames(tensor, 0, step, 1), dims: tensor.dims.slice(1) }));
    const result = model.run({ ...fixed, ...state, ...frame });
    state = mapValues(pairs, (output) => result[output]);
    return result;
  });
  const stack = (name: string) =>
    joinFrames(
      steps.map((step) => ({ ...step[name], dims: [1, ...step[name].dims] })),
      0,
    );
  return Object.fromEntries(names.map((name) => [name, stack(name)]));
}
