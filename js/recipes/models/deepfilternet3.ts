// Spectra here have dims [1, frames, bins, 2].

import type { PipelineBuilder, Wire } from '../../pipeline/index.js';
import { END, pinned, type Recipe } from '../recipe.js';

const SAMPLE_RATE = 48000;
const STFT = { nFft: 960, hopLength: 480, window: 'vorbis', center: true } as const;
const BINS = STFT.nFft / 2 + 1;
const BANDS = 32;
/** The bins below this are filtered over time; those above only get a gain. */
const FILTERED_BINS = 96;
const FILTER_TAPS = 5;
const LOOKAHEAD = 2;
const DECAY = 0.99;

export const deepFilterNet3: Recipe = {
  description:
    "DeepFilterNet3: a full-band speech enhancer. The files are a third party's copy of its authors' export.",
  licence: 'MIT OR Apache-2.0',
  sampleRate: SAMPLE_RATE,
  files: pinned(
    'deepfilternet3',
    {
      repository: 'shimondoodkin/deepfilter-rt',
      commit: 'f1a1b27be767a5e62ccc8625017f1737c33a3bf9',
      folder: 'models/dfn3',
    },
    {
      'enc.onnx': [1954042, '7c5399d3da8a50ebef1c1a0ae421b33376aa5e45d0e92df16da7e83c9c131916'],
      'erb_dec.onnx': [3292397, 'ab669a1d10afe20911728b33053a452071042317a90581092b325da7b2f9d895'],
      'df_dec.onnx': [3340803, '23114ce3b0f6464b763ee62f7bb8aab6b2a129a21eabd5bcfe59413db05f278a'],
    },
  ),

  build(p, audio, [encoder, gainDecoder, filterDecoder], rates) {
    const padded = p.op('Pad', [audio, [0, 0, 0, STFT.nFft]]);
    const spectrum = swapTimeAndBins(p, p.stft(padded, { ...STFT, padMode: 'constant' }));
    const low = p.op('Slice', [spectrum, [0], [FILTERED_BINS], [2]]);
    const high = p.op('Slice', [spectrum, [FILTERED_BINS], [END], [2]]);
    const bands = bandOfEachBin();

    const ahead = (features: Wire): Wire => p.op('Pad', [features, [-LOOKAHEAD, LOOKAHEAD], undefined, [2]]);
    const { emb, c0, e0, e1, e2, e3 } = p.apply(encoder, {
      feat_erb: ahead(fillEmptyBands(p, bandFeatures(p, spectrum, bands), bands, rates.source)),
      feat_spec: ahead(binFeatures(p, low)),
    });
    const { m } = p.apply(gainDecoder, { emb, e0, e1, e2, e3 });
    const { coefs } = p.apply(filterDecoder, { emb, c0 });

    const gains = p.op('Gather', [p.op('Transpose', [m], { perm: [0, 2, 3, 1] }), bands.slice(FILTERED_BINS)], {
      axis: 2,
    });
    const cleaned = p.op('Concat', [deepFilter(p, low, coefs), p.op('Mul', [high, gains])], { axis: 2 });
    return { enhanced: p.istft(swapTimeAndBins(p, cleaned), STFT) };
  },
};

function swapTimeAndBins(p: PipelineBuilder, spectrum: Wire): Wire {
  return p.op('Transpose', [spectrum], { perm: [0, 2, 1, 3] });
}

/** Bands are even steps on the ERB scale, widened to two bins where they would be narrower. */
function bandOfEachBin(): number[] {
  const corner = 228.8455;
  const top = Math.log1p(SAMPLE_RATE / 2 / corner);
  const bands: number[] = [];
  for (let band = 0; band < BANDS; band++) {
    const edge = Math.round((corner * Math.expm1((top * (band + 1)) / BANDS) * STFT.nFft) / SAMPLE_RATE);
    const end = band === BANDS - 1 ? BINS : Math.max(edge, bands.length + 2);
    while (bands.length < end) bands.push(band);
  }
  return bands;
}

function ramp(first: number, last: number, length: number): Float32Array {
  return Float32Array.from({ length }, (_, index) => first + ((last - first) * index) / (length - 1));
}

/** Each band's level above its running mean, in units of 40 dB: [1, 1, frames, bands]. */
function bandFeatures(p: PipelineBuilder, spectrum: Wire, bands: number[]): Wire {
  // The networks expect a spectrum divided by the frame's size.
  const means = new Float32Array(BINS * BANDS);
  for (const [bin, band] of bands.entries()) {
    means[bin * BANDS + band] = 1 / (bands.lastIndexOf(band) - bands.indexOf(band) + 1) / STFT.nFft ** 2;
  }
  const power = p.op('MatMul', [
    p.magnitude(spectrum, { power: 2 }),
    { type: 'float32', dims: [BINS, BANDS], data: means },
  ]);
  const level = p.op('Mul', [p.op('Log', [p.op('Add', [power, 1e-10])]), 10 / Math.LN10]);
  const mean = p.runningAverage(level, { axis: 1, decay: DECAY, initial: ramp(-60, -90, BANDS) });
  return p.op('Unsqueeze', [p.op('Div', [p.op('Sub', [level, mean]), 40]), [1]]);
}

/**
 * Audio from a lower rate has nothing in its top bands, and the networks then take some speech for noise.
 * Those bands repeat the features of the highest one that the source fills.
 */
function fillEmptyBands(p: PipelineBuilder, features: Wire, bands: number[], sourceRate: number): Wire {
  const highest = bands[Math.round((0.9 * (BINS - 1) * sourceRate) / SAMPLE_RATE)] ?? BANDS;
  const sources = Array.from({ length: BANDS }, (_, band) => Math.min(band, highest));
  return p.op('Gather', [features, sources], { axis: -1 });
}

/** Each low bin over the root of its running mean magnitude: [1, 2, frames, bins]. */
function binFeatures(p: PipelineBuilder, low: Wire): Wire {
  const scaled = p.op('Div', [low, STFT.nFft]);
  const mean = p.runningAverage(p.magnitude(scaled), {
    axis: 1,
    decay: DECAY,
    initial: ramp(1e-3, 1e-4, FILTERED_BINS),
  });
  // In a minute or two of digital silence the mean decays to zero, and 0 / 0 would stay in the networks' state.
  const root = p.op('Sqrt', [p.op('Max', [mean, 1e-20])]);
  return p.op('Transpose', [p.op('Div', [scaled, p.op('Unsqueeze', [root, [-1]])])], { perm: [0, 3, 1, 2] });
}

/** Filters each low bin over its neighbours in time, with the complex taps that the network gives for each frame. */
function deepFilter(p: PipelineBuilder, low: Wire, coefs: Wire): Wire {
  const before = FILTER_TAPS - 1 - LOOKAHEAD;
  const frames = p.frame(low, { axis: 1, size: FILTER_TAPS, hop: 1, before, after: LOOKAHEAD });
  const taps = p.op('Reshape', [coefs, [1, -1, FILTERED_BINS, FILTER_TAPS, 2]]);
  const [a, b] = [0n, 1n].map((part) => p.op('Gather', [frames, part], { axis: 3 }));
  const [c, d] = [0n, 1n].map((part) => p.op('Gather', [taps, part], { axis: 4 }));
  const real = p.op('Sub', [p.op('Mul', [a, c]), p.op('Mul', [b, d])]);
  const imaginary = p.op('Add', [p.op('Mul', [a, d]), p.op('Mul', [b, c])]);
  const sums = [real, imaginary].map((part) => p.op('ReduceSum', [part, [-1]]));
  return p.op('Concat', sums, { axis: -1 });
}
