// PULSIFY_GRAPHS and PULSIFY_SEED choose how many graphs to try, and the first one.
import { checkSeed } from './generator/check.js';

const count = Number(process.env.PULSIFY_GRAPHS ?? 500);
const first = Number(process.env.PULSIFY_SEED ?? 1);
const BATCH = 50;

const batches = Array.from({ length: Math.ceil(count / BATCH) }, (_, index) => [
  first + index * BATCH,
  first + Math.min(count, (index + 1) * BATCH) - 1,
]);

test.each(batches)('graphs %i to %i run and stream as the reference runs, or are rightly refused', async (from, to) => {
  const failures = [];
  for (let seed = from; seed <= to; seed++) await checkSeed(seed).catch((error) => failures.push(error.message));
  expect(failures.join('\n\n')).toBe('');
});
