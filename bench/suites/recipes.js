import { loadRecipe, recipeNames, recipes } from 'pulsify/recipes';
import { speechLike } from '../signals.js';
import { microseconds, milliseconds } from '../timing.js';

export const title = 'Recipes from audio to answer, one hop a push (those with weights need --models)';

const HOPS = { denoise: 256, 'silero-vad': 512, gtcrn: 256, dtln: 128, deepfilternet3: 480, 'swift-f0': 256 };

async function measure(name, models) {
  const hop = HOPS[name];
  let model, pulsed;
  const loading = await milliseconds(async () => {
    model = await loadRecipe(name, { models });
    pulsed = model.pulsify({ pulse: hop });
  });
  const session = pulsed.createSession();
  const audio = speechLike(100 * hop);
  const hops = Array.from({ length: 100 }, (_, index) => audio.subarray(index * hop, (index + 1) * hop));
  const ours = (await microseconds(() => hops.forEach((samples) => session.push(samples)))) / hops.length;
  const factor = ours / 1e6 / (hop / model.sampleRate);
  const latency = (1000 * pulsed.outputs[0].latency) / model.sampleRate;
  for (const handle of [session, pulsed, model]) handle.dispose();
  const note = `real-time factor ${factor.toPrecision(2)}, latency ${latency.toFixed(0)} ms, ready in ${loading.toFixed(0)} ms`;
  return { name, unit: 'us', ours, note };
}

export async function* rows({ weights: models }) {
  for (const name of recipeNames) {
    if (models === undefined && recipes[name].files.length > 0) continue;
    yield await measure(name, models).catch((error) => ({ name, error: error.message }));
  }
}
