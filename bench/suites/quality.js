import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { loadRecipe } from 'pulsify/recipes';
import { addNoise, readMono, recording, siSdr, SYNTHETIC } from '../../tests/recipes/quality.js';
import { tensor } from '../../tests/support/tensors.js';

export const title = 'SI-SDR of the enhancers, on 6 s of speech at 16 kHz under pink noise at 0 dB';

export async function* rows({ weights: models }) {
  const clip = [recording(models, 1), SYNTHETIC].find((path) => existsSync(path));
  const clean = (await readMono(clip)).slice(0, 96000);
  for (const name of models ? ['denoise', 'gtcrn', 'dtln', 'deepfilternet3'] : ['denoise']) {
    const model = await loadRecipe(name, { models, sampleRate: 16000 });
    const score = (samples) => siSdr(model.run({ audio: tensor([1, samples.length], samples) }).enhanced.data, clean);
    const note = `white noise at 5 dB: ${score(addNoise(clean, 'white', 5)).toFixed(1)}, no noise: ${score(clean).toFixed(1)}`;
    yield { name: `${name} on ${basename(clip)}`, unit: 'dB', ours: score(addNoise(clean, 'pink', 0)), note };
    model.dispose();
  }
}
