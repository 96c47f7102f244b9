// Each recipe as a plain loop around onnxruntime-web, written from its authors' description. Each takes samples at the
// model's rate, and returns its outputs as arrays.
import { readFileSync } from 'node:fs';
import { runReference, withReference } from '../support/reference.js';
import { tensor } from '../support/tensors.js';
import { weightsAt } from './support.js';

const { Math } = globalThis; // Jest makes each look-up of a global slow.

const list = (length, at) => Array.from({ length }, (_, index) => at(index));
const sum = (length, at) => list(length, at).reduce((total, value) => total + value, 0);

/** The Fourier transform by its definition. A spectrum is a list of [real, imaginary]. */
function fourier(size) {
  const cos = Float64Array.from({ length: size }, (_, n) => Math.cos((2 * Math.PI * n) / size));
  const sin = Float64Array.from({ length: size }, (_, n) => Math.sin((2 * Math.PI * n) / size));
  const forward = (frame) =>
    list(size / 2 + 1, (k) => {
      let [real, imaginary] = [0, 0];
      for (let n = 0; n < size; n++) {
        real += frame[n] * cos[(k * n) % size];
        imaginary -= frame[n] * sin[(k * n) % size];
      }
      return [real, imaginary];
    });
  const inverse = (spectrum) =>
    list(size, (n) => {
      let value = 0;
      for (let k = 0; k <= size / 2; k++) {
        const weight = k % (size / 2) === 0 ? 1 : 2;
        value += weight * (spectrum[k][0] * cos[(k * n) % size] - spectrum[k][1] * sin[(k * n) % size]);
      }
      return value / size;
    });
  return { forward, inverse };
}

/** Adds a frame into `output` at `start`, as far as it lies inside. */
function addFrame(output, start, frame) {
  frame.forEach((value, n) => {
    if (start + n >= 0 && start + n < output.length) output[start + n] += value;
  });
}

const magnitude = ([real, imaginary]) => Math.sqrt(real ** 2 + imaginary ** 2);

async function denoise(audio) {
  const bytes = readFileSync(new URL('../../assets/denoise.onnx', import.meta.url));
  return { enhanced: (await runReference(bytes, { audio: tensor([1, audio.length], audio) })).enhanced.data };
}

const sileroVad = (audio, rate) =>
  withReference(weightsAt('silero-v6/silero_vad.onnx'), async (run) => {
    const [context, hop] = rate === 8000 ? [32, 256] : [64, 512];
    const probability = [];
    let state = tensor([2, 1, 128], 0);
    for (let start = 0; start < audio.length; start += hop) {
      const input = tensor([1, context + hop], (n) => audio[start - context + n] ?? 0);
      const result = await run({ input, state, sr: tensor([], rate, 'int64') });
      probability.push(result.output.data[0]);
      state = result.stateN;
    }
    return { probability };
  });

const gtcrn = (audio) =>
  withReference(weightsAt('gtcrn-stream/gtcrn_simple.onnx'), async (run) => {
    const { forward, inverse } = fourier(512);
    const taper = (frame) => frame.map((value, n) => value * Math.sqrt(0.5 - 0.5 * Math.cos((2 * Math.PI * n) / 512)));
    const last = audio.length - 1;
    const reflected = (at) => (at > last + 256 ? 0 : audio[at > last ? 2 * last - at : Math.abs(at)]);
    const enhanced = new Float32Array(audio.length);
    let caches = [tensor([2, 1, 16, 16, 33], 0), tensor([2, 3, 1, 1, 16], 0), tensor([2, 1, 33, 16], 0)];
    for (let start = -256; start < audio.length; start += 256) {
      const mix = tensor([1, 257, 1, 2], forward(taper(list(512, (n) => reflected(start + n)))).flat());
      const result = await run({ mix, conv_cache: caches[0], tra_cache: caches[1], inter_cache: caches[2] });
      caches = [result.conv_cache_out, result.tra_cache_out, result.inter_cache_out];
      addFrame(enhanced, start, taper(inverse(list(257, (k) => result.enh.data.subarray(2 * k, 2 * k + 2)))));
    }
    return { enhanced };
  });

const dtln = (audio) =>
  withReference(weightsAt('dtln/model_1.onnx'), (runFirst) =>
    withReference(weightsAt('dtln/model_2.onnx'), async (runSecond) => {
      const { forward, inverse } = fourier(512);
      const enhanced = new Float32Array(audio.length);
      let states = list(2, () => tensor([1, 2, 128, 2], 0));
      for (let start = -384; start < audio.length; start += 128) {
        const spectrum = forward(list(512, (n) => audio[start + n] ?? 0));
        const first = await runFirst({ input_2: tensor([1, 1, 257], spectrum.map(magnitude)), input_3: states[0] });
        const masked = inverse(spectrum.map((bin, k) => bin.map((part) => part * first.activation_2.data[k])));
        const second = await runSecond({ input_4: tensor([1, 1, 512], masked), input_5: states[1] });
        states = [first.tf_op_layer_stack_2, second.tf_op_layer_stack_5];
        addFrame(enhanced, start, second.conv1d_3.data);
      }
      return { enhanced };
    }),
  );

async function swiftF0(audio) {
  const result = await runReference(weightsAt('swift-f0/model.onnx'), {
    input_audio: tensor([1, audio.length], audio),
  });
  return { pitch_hz: result.pitch_hz.data, confidence: result.confidence.data };
}

/** The bins in each of DeepFilterNet's bands. */
const BAND_WIDTHS = [...list(13, () => 2), 5, 5, 7, 7, 8, 10, 12, 13, 15, 18, 20, 24, 28, 31, 37, 42, 50, 56, 67];
const BAND_OF_BIN = BAND_WIDTHS.flatMap((width, band) => list(width, () => band));

function deepFilterFeatures(spectra) {
  const levels = list(32, (band) => -60 - (30 * band) / 31);
  const norms = list(96, (k) => 1e-3 - (9e-4 * k) / 95);
  const features = spectra.map((spectrum) => ({
    bands: BAND_WIDTHS.map((width, band) => {
      const power = sum(width, (k) => magnitude(spectrum[BAND_OF_BIN.indexOf(band) + k]) ** 2) / width;
      const level = 10 * Math.log10(power + 1e-10);
      levels[band] = 0.99 * levels[band] + 0.01 * level;
      return (level - levels[band]) / 40;
    }),
    bins: list(96, (k) => {
      norms[k] = 0.99 * norms[k] + 0.01 * magnitude(spectrum[k]);
      return spectrum[k].map((part) => part / Math.sqrt(norms[k]));
    }),
  }));
  const frames = spectra.length;
  const ahead = (frame) => features[(Math.floor(frame) % frames) + 2];
  return {
    feat_erb: tensor([1, 1, frames, 32], (i) => ahead(i / 32)?.bands[i % 32] ?? 0),
    feat_spec: tensor([1, 2, frames, 96], (i) => ahead(i / 96)?.bins[i % 96][Math.floor(i / 96 / frames)] ?? 0),
  };
}

async function deepFilterNet3(audio) {
  const { forward, inverse } = fourier(960);
  const vorbis = (n) => Math.sin((Math.PI / 2) * Math.sin((Math.PI * (n + 0.5)) / 960) ** 2);
  const spectra = list(Math.floor(audio.length / 480) + 3, (t) =>
    forward(list(960, (n) => ((audio[480 * (t - 1) + n] ?? 0) * vorbis(n)) / 960)),
  );
  const run = (name, inputs) => runReference(weightsAt(`deepfilternet3/${name}.onnx`), inputs);
  const { emb, c0, e0, e1, e2, e3 } = await run('enc', deepFilterFeatures(spectra));
  const { m } = await run('erb_dec', { emb, e0, e1, e2, e3 });
  const { coefs } = await run('df_dec', { emb, c0 });

  const filtered = (t, k) => {
    const products = list(5, (tap) => {
      const [a, b] = spectra[t - 2 + tap]?.[k] ?? [0, 0];
      const [c, d] = coefs.data.subarray((t * 96 + k) * 10 + 2 * tap);
      return [a * c - b * d, a * d + b * c];
    });
    return list(2, (part) => sum(5, (tap) => products[tap][part]));
  };
  const enhanced = new Float32Array(audio.length);
  spectra.forEach((spectrum, t) => {
    const scaled = (bin, k) => bin.map((part) => part * m.data[32 * t + BAND_OF_BIN[k]]);
    const frame = inverse(spectrum.map((bin, k) => (k < 96 ? filtered(t, k) : scaled(bin, k))));
    addFrame(
      enhanced,
      480 * (t - 1),
      frame.map((value, n) => 960 * value * vorbis(n)),
    );
  });
  return { enhanced };
}

export const references = {
  denoise,
  'silero-vad': sileroVad,
  gtcrn,
  dtln,
  deepfilternet3: deepFilterNet3,
  'swift-f0': swiftF0,
};
