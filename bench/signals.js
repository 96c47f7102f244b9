import { createRandom } from '../tests/support/random.js';

/** Samples like speech at 16 kHz: syllables of a gliding harmonic tone, with pauses, over faint noise. */
export function speechLike(length) {
  const random = createRandom();
  let phase = 0;
  return Float32Array.from({ length }, (_, index) => {
    const seconds = index / 16000;
    phase += (2 * Math.PI * (140 + 40 * Math.sin(5 * seconds))) / 16000;
    const voice = [1, 2, 3, 5, 8, 13].reduce((sum, harmonic) => sum + Math.sin(harmonic * phase) / harmonic, 0);
    return 0.2 * Math.max(0, Math.sin(2 * Math.PI * 3 * seconds)) * voice + 0.01 * random.real();
  });
}
