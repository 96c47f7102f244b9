import type { Model, TransferOptions } from '../core/types.js';
import type { RecipeName } from '../recipes/index.js';
import type { OpenStreamOptions } from '../streams/open.js';

/** What can play live: a recipe's name, or a loaded model, pipeline or recipe. */
export type Playable = Model | RecipeName;

/** Options of `PulsifyNode.create`. The stream options are those of `pulsify` and `stepwise`. */
export interface NodeOptions extends Omit<OpenStreamOptions, 'pulse'>, TransferOptions {
  /** The rate that the model takes, in Hz. Needed where the model does not know its own. */
  sampleRate?: number;
  /** For a recipe's name: the base URL of your own copy of the weights. */
  models?: string | URL;
  /** The input is mixed to this many channels, and each gets a session of its own. Default: 1. */
  channelCount?: number;
  /** Where the model runs. By default a worker takes it if a push needs over half a quantum on this device. */
  thread?: 'auto' | 'worklet' | 'worker';
  /** The time that a worker has for each quantum, in seconds; it adds to the latency. By default it is measured. */
  headroom?: number;
  /** Fires `input` events with the samples that the model hears. */
  reportInput?: boolean;
  /** Whether the worklet times its pushes for `stats`. The two clock readings are all it allocates. Default: true. */
  timed?: boolean;
  /** Where dist/web/worklet.js is served, in place of the copy beside the package's code. */
  workletUrl?: string | URL;
}
