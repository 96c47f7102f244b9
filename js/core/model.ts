import {
  checkNames,
  dataOf,
  elementOf,
  indexOf,
  invalid,
  namesIn,
  rawOptions,
  shown,
  unknownName,
} from './arguments.js';
import type { RawModel } from './bindings.js';
import { named } from './elements.js';
import type { Engine } from './engine.js';
import { Owner } from './handle.js';
import { EnginePulsedModel } from './pulsed-model.js';
import { blankResult } from './session.js';
import type * as api from './types.js';

/** Parsed and prepared, a model takes a few times its file's size, and some tens of kilobytes at least. */
const bytesHeldFor = (fileBytes: number) => 3 * fileBytes + (32 << 10);

/** The `Model` that `loadModel` returns. */
export class EngineModel extends Owner<RawModel> implements api.Model {
  readonly inputs: readonly api.ValueInfo[];
  readonly outputs: readonly api.ValueInfo[];
  readonly operators: Readonly<Record<string, number>>;
  readonly metadata: Readonly<Record<string, string>>;
  readonly sampleRate?: number;
  /** The files that hold the model's weights, by the locations that it gives. */
  readonly externalFiles: readonly string[];

  readonly #engine: Engine;
  readonly #cut?: string[];
  readonly #bytesHeld: number;
  readonly #outputNames: string[];
  /** The outputs that the engine has been told to compute, and a result with those names. */
  #selected?: { names: string[]; blank: api.Tensors };

  /** Parses a model. Its external files are still to be attached. */
  constructor(engine: Engine, { bytes, inputs, sampleRate }: api.PortableModel) {
    const cut = namesIn('inputs', inputs)?.slice();
    if (sampleRate !== undefined && !isRate(sampleRate)) {
      throw invalid(`The option sampleRate must be a positive number of hertz, not ${shown(sampleRate)}.`);
    }
    const raw = engine.call((bindings) => bindings.openModel(bytes, cut ?? []));
    super(raw, 'model', bytesHeldFor(bytes.length));
    this.#engine = engine;
    this.#cut = cut;
    this.#bytesHeld = bytesHeldFor(bytes.length);

    const description = engine.call(() => raw.describe());
    this.inputs = Object.freeze(description.inputs.map(named));
    this.outputs = Object.freeze(description.outputs.map(named));
    this.operators = Object.fromEntries(description.operators);
    this.metadata = Object.fromEntries(description.metadata);
    this.externalFiles = description.externalFiles;
    this.sampleRate = [sampleRate, Number(this.metadata.sample_rate)].find(isRate);
    this.#outputNames = this.outputs.map((output) => output.name);
  }

  get cachedPlans(): number {
    return this.raw.cachedPlans();
  }

  /** Gives the content of one of `externalFiles`. */
  attach(file: number, content: Uint8Array): void {
    this.#engine.call(() => this.raw.attach(file, content));
  }

  run(inputs: api.Tensors, options?: api.RunOptions): api.Tensors {
    const { raw } = this;
    const engine = this.#engine;
    const { memory } = engine;
    checkNames('input', inputs, this.inputs);
    const { names, blank } = this.#select(options?.outputs ?? this.#outputNames);
    try {
      for (let i = 0; i < this.inputs.length; i++) {
        const { name } = this.inputs[i];
        const element = elementOf(name, inputs[name]);
        const data = dataOf(name, inputs[name], element);
        memory.writeHeader(element, inputs[name].dims);
        memory.store(element, engine.checked(raw.input(i)), data);
      }
      engine.checked(raw.run());
      const results = { ...blank };
      for (let i = 0; i < names.length; i++) results[names[i]] = memory.loadTensor(engine.checked(raw.result(i)));
      return results;
    } catch (error) {
      throw engine.recover(error);
    }
  }

  pulsify(options: api.PulsifyOptions = {}): api.PulsedModel {
    return this.#stream(options, false);
  }

  stepwise(options: api.StepwiseOptions = {}): api.PulsedModel {
    return this.#stream(options, true);
  }

  toPortable(): api.PortableModel {
    return this.#engine.call(() => ({
      bytes: this.raw.copyFile(),
      externalData: Object.fromEntries(this.externalFiles.map((location, i) => [location, this.raw.copyExternal(i)])),
      inputs: this.#cut?.slice(),
      sampleRate: this.sampleRate,
    }));
  }

  #stream(options: api.StreamOptions, stepwise: boolean): api.PulsedModel {
    const { raw } = this;
    const checked = rawOptions(options);
    const engine = this.#engine;
    const state = Object.fromEntries(stepwise ? engine.call(() => raw.statePairs(checked)) : []);
    const stream = engine.call(() => raw.stream(checked, stepwise));
    return new EnginePulsedModel(engine, stream, state, this.#bytesHeld);
  }

  #select(outputs: string[]): { names: string[]; blank: api.Tensors } {
    if (this.#selected && sameNames(this.#selected.names, outputs)) return this.#selected;
    const names = [...new Set(namesIn('outputs', outputs))];
    const indices = names.map((name) => indexOf(this.outputs, name));
    if (indices.includes(-1)) throw unknownName('output', names[indices.indexOf(-1)], this.outputs);
    this.#engine.call(() => this.raw.select(indices));
    return (this.#selected = { names, blank: blankResult(names) });
  }
}

function isRate(value: unknown): boolean {
  return Number.isFinite(value) && (value as number) > 0;
}

function sameNames(a: string[], b: string[]): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}
