import { PulsifyError } from '../core/errors.js';
import type { Model, PulsedModel, PulsifyOptions, StepwiseOptions } from '../core/types.js';

/** The options of `pulsify` and `stepwise` together. */
export interface OpenStreamOptions extends PulsifyOptions, StepwiseOptions {
  /** Whether the model is one step, even if it has no state. */
  stepwise?: boolean;
}

/** The stream of a model that is one step, if it has inputs and outputs that pair up as state. */
function findSteps(model: Model, options: OpenStreamOptions): PulsedModel | undefined {
  if (model.inputs.length < 2 || model.outputs.length < 2) return undefined;
  try {
    const pulsed = model.stepwise(options);
    return Object.keys(pulsed.state).length > 0 ? pulsed : undefined;
  } catch (error) {
    if (error instanceof PulsifyError) return undefined;
    throw error;
  }
}

/** Streams a model of either kind: as the options say, else by `stepwise` if it has state, else by `pulsify`. */
export function openStream(model: Model, options: OpenStreamOptions = {}): PulsedModel {
  if (options.stepwise || options.state) return model.stepwise(options);
  return (options.axis ? undefined : findSteps(model, options)) ?? model.pulsify(options);
}
