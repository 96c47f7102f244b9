import type { Model } from '../core/types.js';
import type { PipelineBuilder, Wire } from '../pipeline/index.js';

/** A file of weights, pinned by its hash. */
export interface WeightFile {
  /** Where it lies under the folder or base URL given as `models`. */
  path: string;
  /** Where it is downloaded from otherwise. */
  url: string;
  sha256: string;
  /** In bytes. */
  size: number;
}

/** What there is to know of a recipe before loading it. */
export interface RecipeInfo {
  description: string;
  /** The licence of the weights, as an SPDX expression. */
  licence: string;
  /** The rate that its networks were made for, in Hz. */
  sampleRate: number;
  /** The weights that it downloads. */
  files: readonly WeightFile[];
}

/** A pipeline from audio to a result. */
export interface Recipe extends RecipeInfo {
  /** A second rate that the networks take as it is. */
  otherRate?: number;
  /** The model, if it ships in the package. */
  builtIn?: () => URL;
  /**
   * Describes the pipeline. An output named `enhanced` is audio, aligned with the input; its end may be uneven.
   * @param models One for each of `files`, in order.
   * @param rates That of `audio`, and the one that it was resampled from.
   */
  build(
    p: PipelineBuilder,
    audio: Wire,
    models: Model[],
    rates: { model: number; source: number },
  ): Record<string, Wire>;
}

/** The files of one folder of a GitHub repository, at one commit, each with its size and hash. */
export function pinned(
  folder: string,
  origin: { repository: string; commit: string; folder: string },
  files: Record<string, [size: number, sha256: string]>,
): WeightFile[] {
  return Object.entries(files).map(([name, [size, sha256]]) => ({
    path: `${folder}/${name}`,
    url: `https://raw.githubusercontent.com/${origin.repository}/${origin.commit}/${origin.folder}/${name}`,
    sha256,
    size,
  }));
}

/** A Slice end that means "to the end". */
export const END = Number.MAX_SAFE_INTEGER;
