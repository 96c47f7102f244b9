import type { Model } from '../core/types.js';
import { mistake, type Attributes, type Draft, type Operand, type Wire } from './draft.js';
import { STAGE_DOMAIN } from './onnx.js';
import type * as Options from './options.js';

const SPECTRUM_OPTIONS = ['nFft', 'hopLength', 'winLength', 'window', 'center', 'normalized'];

const MEL_DEFAULTS = {
  librosa: { nFft: 2048, melScale: 'slaney', norm: 'slaney', padMode: 'constant' },
  torchaudio: { nFft: 400, melScale: 'htk', norm: 'none', padMode: 'reflect' },
} as const;

/** Describes a pipeline. Each method adds nodes to its graph and returns the wires that they produce. */
export class PipelineBuilder {
  readonly #draft: Draft;

  constructor(draft: Draft) {
    this.#draft = draft;
  }

  /** Declares an input: by default mono audio, with dims [1, T]. */
  input(name: string, { type = 'float32', dims = [1, 'T'] }: Options.InputOptions = {}): Wire {
    return this.#draft.input({ name, type, dims: [...dims] });
  }

  /** Applies an ONNX operator of opset 24, and returns its first output. `undefined` leaves an optional input out. */
  op(name: string, inputs: readonly (Operand | undefined)[], attributes: Attributes = {}): Wire {
    return this.ops(name, 1, inputs, attributes)[0];
  }

  /** Like {@link op}, for an operator with `count` outputs. */
  ops(name: string, count: number, inputs: readonly (Operand | undefined)[], attributes: Attributes = {}): Wire[] {
    return this.#draft.node('', name, inputs, attributes, count);
  }

  /** Runs a loaded model on whole inputs, and returns its outputs by name. The pipeline keeps a copy of the model. */
  apply(model: Model, inputs: Record<string, Operand>, options: Options.ApplyOptions = {}): Record<string, Wire> {
    checkNames('apply', 'option', Object.keys(options), ['axis']);
    const missing = model.inputs.find(({ name }) => !Object.hasOwn(inputs, name));
    checkNames('apply', 'input', Object.keys({ ...inputs, ...options.axis }), names(model.inputs));
    if (missing) throw mistake(`apply needs the model's input '${missing.name}'. If it is state, use step.`);
    return this.#embed('Apply', model, inputs, perInput('axis', options.axis));
  }

  /**
   * Runs a model that was exported as one step, handing its state on from zero. As in `Model.stepwise`, the inputs
   * and outputs have a new first axis that counts steps.
   */
  step(model: Model, inputs: Record<string, Operand>, options: Options.StepOptions = {}): Record<string, Wire> {
    checkNames('step', 'option', Object.keys(options), ['state', 'dims', 'constants']);
    const { state = {}, dims = {}, constants = {} } = options;
    checkNames('step', 'input', Object.keys({ ...inputs, ...constants, ...state, ...dims }), names(model.inputs));
    checkNames('step', 'output', Object.values(state), names(model.outputs));
    const attributes = {
      stepped: Object.keys(inputs).length,
      ...table('stateInputs', 'stateOutputs', state),
      ...perInput('dims', dims),
    };
    return this.#embed('Step', model, { ...inputs, ...constants }, attributes);
  }

  /** Changes the sample rate, with no shift in time. T samples become ceil(T * to / from). */
  resample(signal: Wire, options: Options.ResampleOptions): Wire {
    return this.#stage('Resample', [signal], options, ['from', 'to', 'axis']);
  }

  /** Cuts frames, as `Tensor.unfold` does: the axis counts them, and a new last axis runs within each. */
  frame(signal: Wire, options: Options.FrameOptions): Wire {
    return this.#stage('Frame', [signal], options, ['size', 'hop', 'before', 'after', 'axis']);
  }

  /** Sums frames, `hop` apart: [..., frames, size] to [..., samples]. */
  overlapAdd(frames: Wire, options: { hop: number }): Wire {
    return this.#stage('OverlapAdd', [frames], options, ['hop']);
  }

  /** Cuts a signal, or adds zeros at its end, to make it as long as another on the axis. */
  matchLength(signal: Wire, other: Wire, options: Options.AxisOptions = {}): Wire {
    return this.#stage('MatchLength', [signal, other], options, ['axis']);
  }

  /** The Fourier transform of each real frame: [..., size] to [..., size / 2 + 1, 2]. */
  rfft(frames: Wire): Wire {
    return this.#stage('Rfft', [frames], {}, []);
  }

  /** The inverse of {@link rfft}, for frames of `size` samples. */
  irfft(spectrum: Wire, options: { size: number }): Wire {
    return this.#stage('InverseRfft', [spectrum], options, ['size']);
  }

  /** `torch.view_as_real(torch.stft(...))`: [..., samples] to [..., bins, frames, 2]. */
  stft(audio: Wire, options: Options.StftOptions): Wire {
    return this.#stage('Stft', [audio], withWindow(options), [...SPECTRUM_OPTIONS, 'padMode', 'windowValues']);
  }

  /** `torch.istft`: [..., bins, frames, 2] to [..., samples]. */
  istft(spectrum: Wire, { length, ...options }: Options.IstftOptions): Wire {
    return this.#stage('InverseStft', [spectrum, length], withWindow(options), [...SPECTRUM_OPTIONS, 'windowValues']);
  }

  /** The absolute values of a spectrum, raised to `power` (default 1): [..., 2] to [...]. */
  magnitude(spectrum: Wire, options: { power?: number } = {}): Wire {
    return this.#stage('Magnitude', [spectrum], options, ['power']);
  }

  /** Sums a spectrogram in mel bands: [..., bins, frames] to [..., bands, frames]. */
  mel(spectrogram: Wire, { like, ...options }: Options.MelOptions): Wire {
    const defaults = melDefaults(like);
    const { nFft = defaults.nFft, melScale = defaults.melScale, norm = defaults.norm } = options;
    const known = ['sampleRate', 'nFft', 'nMels', 'fMin', 'fMax', 'melScale', 'norm'];
    return this.#stage('Mel', [spectrogram], { ...options, nFft, melScale, norm }, known);
  }

  /** The mel spectrogram of librosa or of torchaudio: [..., samples] to [..., bands, frames]. */
  melSpectrogram(audio: Wire, options: Options.MelSpectrogramOptions): Wire {
    const defaults = melDefaults(options.like);
    const { winLength, window = 'hann', center, padMode = defaults.padMode, power = 2, ...rest } = options;
    const { nFft = defaults.nFft } = rest;
    const { hopLength = options.like === 'torchaudio' ? Math.floor((winLength ?? nFft) / 2) : 512, ...bands } = rest;
    const spectrum = this.stft(audio, { nFft, hopLength, winLength, window, center, padMode });
    return this.mel(this.magnitude(spectrum, { power }), bands);
  }

  /** {@link melSpectrogram} in decibels, with no `top_db`: that needs the loudest frame of the whole clip. */
  logMel(audio: Wire, { floor = 1e-10, ...options }: Options.LogMelOptions): Wire {
    const logarithm = this.op('Log', [this.op('Max', [this.melSpectrogram(audio, options), floor])]);
    return this.op('Mul', [logarithm, 20 / (options.power ?? 2) / Math.LN10]);
  }

  /** Kaldi's log mel filter banks: [..., samples] to [..., frames, bands]. */
  kaldiFbank(audio: Wire, options: Options.KaldiFbankOptions = {}): Wire {
    const framing = ['frameLength', 'frameShift', 'snipEdges', 'scale', 'removeDcOffset', 'preemphasis', 'window'];
    return this.#stage('KaldiFbank', [audio], options, ['sampleRate', 'numMelBins', 'lowFreq', 'highFreq', ...framing]);
  }

  /** An exponential moving average along an axis. */
  runningAverage(signal: Wire, { initial = 0, ...options }: Options.RunningAverageOptions): Wire {
    return this.#stage('RunningAverage', [signal, initial], options, ['decay', 'axis']);
  }

  /** The engine holds the defaults of a stage's options, and checks their values. */
  #stage(op: string, inputs: (Operand | undefined)[], options: object, known: string[]): Wire {
    checkNames(op, 'option', Object.keys(options ?? {}), known);
    return this.#draft.node(STAGE_DOMAIN, op, inputs, { ...options })[0];
  }

  #embed(op: string, model: Model, inputs: Record<string, Operand>, attributes: Attributes): Record<string, Wire> {
    const unset = Object.keys(inputs).find((name) => inputs[name] === undefined);
    if (unset) throw mistake(`The value given as the model's input '${unset}' is undefined.`);
    const { bytes, externalData = {}, inputs: cut = [] } = model.toPortable();
    const outputs = names(model.outputs);
    const embedded = {
      model: bytes,
      ...table('fileNames', 'files', externalData),
      cut: cut.length > 0 ? cut : undefined,
      inputs: Object.keys(inputs),
      outputs,
    };
    const wires = this.#draft.node(
      STAGE_DOMAIN,
      op,
      Object.values(inputs),
      { ...embedded, ...attributes },
      outputs.length,
    );
    return Object.fromEntries(outputs.map((name, index) => [name, wires[index]]));
  }
}

function names(values: readonly { name: string }[]): string[] {
  return values.map(({ name }) => name);
}

/** A misspelt name would otherwise leave a default in force, and the result quietly wrong. */
function checkNames(owner: string, kind: string, given: string[], known: string[]): void {
  const unknown = given.find((name) => !known.includes(name));
  if (unknown !== undefined) throw mistake(`${owner} has no ${kind} '${unknown}'. It has: ${known.join(', ')}.`);
}

/** A record as two attributes, of its keys and of its values. */
function table(keys: string, values: string, record: Record<string, string | Uint8Array>): Attributes {
  return Object.keys(record).length > 0 ? { [keys]: Object.keys(record), [values]: Object.values(record) } : {};
}

/** An option that has a value for each of a model's inputs, as one attribute for each. */
function perInput(option: string, values: Attributes = {}): Attributes {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [`${option}:${name}`, value]));
}

/** An attribute has one type, so a window's values go under another name than its name does. */
function withWindow(options: Options.SpectrumOptions): object {
  const values = options?.window;
  return typeof values === 'object'
    ? { ...options, window: undefined, windowValues: Float32Array.from(values) }
    : options;
}

function melDefaults(like = 'librosa'): (typeof MEL_DEFAULTS)[keyof typeof MEL_DEFAULTS] {
  checkNames('mel', 'convention', [like], Object.keys(MEL_DEFAULTS));
  return MEL_DEFAULTS[like as keyof typeof MEL_DEFAULTS];
}
