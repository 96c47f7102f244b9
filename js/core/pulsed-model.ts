import { invalid, isInteger, shown } from './arguments.js';
import type { RawStream } from './bindings.js';
import { named } from './elements.js';
import type { Engine } from './engine.js';
import { Owner } from './handle.js';
import { EngineSession, layoutOf, type Layout } from './session.js';
import type * as api from './types.js';

/** A call that is interrupted once would seem slow in a mean, so a profile is the median of several. */
const PROFILE_ROUNDS = 5;

/** The `PulsedModel` that `pulsify` and `stepwise` return. */
export class EnginePulsedModel extends Owner<RawStream> implements api.PulsedModel {
  readonly inputs: readonly api.StreamInput[];
  readonly outputs: readonly api.StreamOutput[];
  readonly controls: readonly api.ControlInfo[];
  readonly stateBytes: number;

  readonly #engine: Engine;
  readonly #layout: Layout;

  constructor(
    engine: Engine,
    raw: RawStream,
    readonly state: Readonly<Record<string, string>>,
    bytesHeld: number,
  ) {
    super(raw, 'pulsed model', bytesHeld);
    const { inputs, outputs, controls, stateBytes } = engine.call(() => raw.describe());
    this.inputs = Object.freeze(inputs.map(({ name, type, axis, dims }) => named({ name, type, axis, dims })));
    this.outputs = Object.freeze(outputs.map(named));
    this.controls = Object.freeze(controls.map(named));
    this.stateBytes = stateBytes;
    this.#engine = engine;
    this.#layout = layoutOf(this);
  }

  createSession(): api.Session {
    return new EngineSession(
      this.#engine,
      this.#engine.call(() => this.raw.createSession()),
      this.#layout,
    );
  }

  profile(frames: number, repeats: number): api.ProfileEntry[] {
    const { raw } = this;
    if (!isInteger(frames, 1) || !isInteger(repeats, 1)) {
      throw invalid(`profile takes positive counts of frames and of repeats, not ${shown([frames, repeats])}.`);
    }
    const count = Math.min(repeats, PROFILE_ROUNDS);
    const rounds = Array.from({ length: count }, () =>
      this.#engine.call(() => raw.profile(frames, Math.ceil(repeats / count))),
    );
    return rounds[0].map((entry, call) => {
      const times = rounds.map((round) => round[call].microseconds).sort((a, b) => a - b);
      return { ...entry, microseconds: times[count >> 1] };
    });
  }
}
