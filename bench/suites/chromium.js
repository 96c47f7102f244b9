import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { rowsInChromium } from '../browser/driver.js';

export const title = 'In Chromium: step, whole and live, and DTLN beside LiteRT.js where its .tflite files are at hand';
export const optional = true;

export async function* rows({ cases, weights }) {
  yield* rowsInChromium('raceOnnxRuntime', { cases });
  if (weights && existsSync(join(weights, 'dtln', 'model_1.tflite'))) yield* rowsInChromium('raceLiteRt', {}, weights);
}
