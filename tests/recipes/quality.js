// Noisy speech, and the measure of an enhancer on it. The benchmark uses them too.
import { fileURLToPath } from 'node:url';
import { readAudio } from 'pulsify/node';
import { createRandom } from '../support/random.js';

const { Math } = globalThis; // Jest makes each look-up of a global slow.

/** Synthetic speech at 16 kHz, which starts after 0.6 s. */
export const SYNTHETIC = fileURLToPath(new URL('fixtures/speech.wav', import.meta.url));

/** Recorded speech at 16 kHz, which may lie in a folder beside the real weights. */
export const recording = (models, number) => `${models}/../audio/speech_clean_${number}_16k.wav`;

export const readMono = async (path) => (await readAudio(path)).channels[0];

const dot = (a, b) => a.reduce((sum, value, index) => sum + value * b[index], 0);

/** The scale-invariant signal-to-distortion ratio, in dB. */
export function siSdr(estimate, clean) {
  const scale = dot(estimate, clean) / dot(clean, clean);
  const error = estimate.map((value, index) => value - scale * clean[index]);
  return 10 * Math.log10((scale ** 2 * dot(clean, clean)) / dot(error, error));
}

/** Gaussian noise at 16 kHz. Pink noise is flat below 100 Hz: poles and zeros alternate, an octave apart, from there. */
function noise(colour, length) {
  const random = createRandom(7);
  const gaussian = () => Math.sqrt(-2 * Math.log(1 - random.real(0, 1))) * Math.cos(random.real(0, 2 * Math.PI));
  const samples = Float32Array.from({ length }, gaussian);
  for (let corner = 140; colour === 'pink' && corner < 16000; corner *= 4) {
    const [pole, zero] = [corner, 2 * corner].map((hz) => Math.exp((-2 * Math.PI * hz) / 16000));
    for (let index = 0, state = 0; index < length; index++) {
      const next = samples[index] + pole * state;
      [samples[index], state] = [next - zero * state, next];
    }
  }
  return samples;
}

export function addNoise(clean, colour, snr) {
  const samples = noise(colour, clean.length);
  const gain = Math.sqrt(dot(clean, clean) / dot(samples, samples)) * 10 ** (-snr / 20);
  return clean.map((value, index) => value + gain * samples[index]);
}
