import { rowsInChromium } from '../browser/driver.js';

export const title = 'Five minutes of GTCRN on a microphone, in Chromium at 48 kHz';
export const optional = true;

export function rows({ weights }) {
  if (!weights) return [{ name: 'gtcrn', error: 'it needs the weights: give --models' }];
  return rowsInChromium('playLong', { recipe: 'gtcrn', seconds: 300 }, weights);
}
