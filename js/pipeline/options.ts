// The options of the stages. Each follows the names and defaults of the library whose result it reproduces.

import type { TensorType } from '../core/types.js';
import type { Operand, Wire } from './draft.js';

/** Options of `pipeline`. */
export interface PipelineOptions {
  /** The rate of the audio that the pipeline takes, in Hz. It becomes the model's `sampleRate`. */
  sampleRate?: number;
}

/** What an input of a pipeline takes. By default it is mono audio. */
export interface InputOptions {
  /** Default: `float32`. */
  type?: TensorType;
  /** A name stands for a dim that is left open. Default: `[1, 'T']`. */
  dims?: readonly (number | string)[];
}

/** How an offline model is run. */
export interface ApplyOptions {
  /** Frees an axis of fixed length of each input named, as in `pulsify`: the model gives a result for every window. */
  axis?: Record<string, number>;
}

/** How a model that was exported as one step is run over many. */
export interface StepOptions {
  /** Maps each state input to the output that feeds it. Pairs are found when only one reading is possible. */
  state?: Record<string, string>;
  /** Fixes the open dims of state inputs. By default a batch is 1. */
  dims?: Record<string, readonly number[]>;
  /** Inputs that every step gets whole: constants, or inputs of the pipeline that serve as controls. */
  constants?: Record<string, Operand>;
}

/** The axis that a stage works along. */
export interface AxisOptions {
  /** A negative axis counts from the end. Default: -1. */
  axis?: number;
}

/** Two rates in Hz. */
export interface ResampleOptions extends AxisOptions {
  from: number;
  to: number;
}

/** How a signal is cut into frames. */
export interface FrameOptions extends AxisOptions {
  size: number;
  /** Default: `size`. */
  hop?: number;
  /** Zeros put before the signal. Default: 0. */
  before?: number;
  /** Zeros put after it. With `hop - 1`, a last incomplete frame is kept. Default: 0. */
  after?: number;
}

/** A window's values, or a name. Named windows are periodic, as those of `torch.hann_window` and librosa are. */
export type WindowFunction = 'rectangular' | 'hann' | 'sqrt-hann' | 'hamming' | 'blackman' | 'vorbis' | Float32Array;

/** What `torch.stft` and `torch.istft` have in common. */
export interface SpectrumOptions {
  nFft: number;
  /** Default: a quarter of `nFft`. */
  hopLength?: number;
  /** A shorter window is centred in the frame. Default: `nFft`, or the length of the window's values. */
  winLength?: number;
  /** Default: `rectangular`. */
  window?: WindowFunction;
  /** Whether frame t is centred on sample t * hopLength. Default: true. */
  center?: boolean;
  /** Whether the spectrum is divided by the root of `nFft`. Default: false. */
  normalized?: boolean;
}

/** As in `torch.stft`. */
export interface StftOptions extends SpectrumOptions {
  /** How `center` extends the signal. Default: `reflect`. */
  padMode?: 'reflect' | 'constant' | 'replicate';
}

/** As in `torch.istft`. */
export interface IstftOptions extends SpectrumOptions {
  /** The signal whose length the result takes. */
  length?: Wire;
}

/** A bank of triangular mel filters. */
export interface MelOptions {
  sampleRate: number;
  /** Whose defaults the other options have. Default: `librosa`. */
  like?: 'librosa' | 'torchaudio';
  /** librosa: 2048. torchaudio: 400. */
  nFft?: number;
  /** Default: 128. */
  nMels?: number;
  /** Default: 0. */
  fMin?: number;
  /** Default: half the sample rate. */
  fMax?: number;
  /** librosa: `slaney`. torchaudio: `htk`. */
  melScale?: 'slaney' | 'htk';
  /** `slaney` gives each filter the same area. librosa: `slaney`. torchaudio: `none`. */
  norm?: 'slaney' | 'none';
}

/** As in `librosa.feature.melspectrogram` or `torchaudio.transforms.MelSpectrogram`, with their Hann window. */
export interface MelSpectrogramOptions extends MelOptions, Omit<StftOptions, 'nFft' | 'normalized'> {
  /** The exponent of the magnitudes. Default: 2. */
  power?: number;
}

/** A mel spectrogram in decibels. */
export interface LogMelOptions extends MelSpectrogramOptions {
  /** Smaller values are raised to this before the logarithm. Default: 1e-10. */
  floor?: number;
}

/** As in Kaldi's `compute-fbank-feats`, with no dither. */
export interface KaldiFbankOptions {
  /** Default: 16000. */
  sampleRate?: number;
  /** Default: 23. */
  numMelBins?: number;
  /** In milliseconds. Default: 25. */
  frameLength?: number;
  /** In milliseconds. Default: 10. */
  frameShift?: number;
  /** Default: 20. */
  lowFreq?: number;
  /** Zero or less counts down from half the sample rate. Default: 0. */
  highFreq?: number;
  /** Default: 0.97. */
  preemphasis?: number;
  /** Default: true. */
  removeDcOffset?: boolean;
  /** Whether frames lie wholly inside the signal. Otherwise its ends are mirrored. Default: true. */
  snipEdges?: boolean;
  /** These windows are symmetric. Default: `povey`. */
  window?: 'povey' | 'hann' | 'hamming' | 'blackman' | 'rectangular';
  /** Multiplies the samples. Default: 32768, since Kaldi reads them as 16-bit integers. */
  scale?: number;
}

/** average[t] = decay * average[t - 1] + (1 - decay) * x[t]. */
export interface RunningAverageOptions extends AxisOptions {
  decay: number;
  /** The average before the first frame, broadcast to a frame: the input without `axis`. Default: 0. */
  initial?: Operand;
}
