import type { Tensor } from '../core/types.js';
import { numbersOf } from '../node/numbers.js';

/** How far a result is from its reference. */
export interface Comparison {
  agrees: boolean;
  summary: string;
}

const shapeOf = ({ dims }: Tensor) => `[${dims.join(', ')}]`;

/** The dims that are not 1. An array saved without its batch axis holds the same values. */
const squeezed = ({ dims }: Tensor) => dims.filter((dim) => dim !== 1).join();

/** They agree if no value differs by more than `tolerance` times the reference's largest. NaN agrees only with NaN. */
export function compare(result: Tensor, reference: Tensor, tolerance: number): Comparison {
  if (squeezed(result) !== squeezed(reference)) {
    return { agrees: false, summary: `the shapes differ: ${shapeOf(result)} and ${shapeOf(reference)}` };
  }
  const [values, expected] = [numbersOf(result), numbersOf(reference)];
  let [largest, at, peak, finite] = [0, 0, 0, 0];
  for (let i = 0; i < expected.length; i++) {
    if (Number.isFinite(expected[i])) [peak, finite] = [Math.max(peak, Math.abs(expected[i])), finite + 1];
    if (values[i] === expected[i] || Object.is(values[i], expected[i])) continue;
    const difference = Math.abs(values[i] - expected[i]) || Infinity;
    if (difference > largest) [largest, at] = [difference, i];
  }
  if (finite === 0)
    return {
      agrees: false,
      summary: `${shapeOf(reference)} has no finite value to compare: give an input that suits the model`,
    };
  const agrees = largest <= tolerance * peak;
  const where = agrees ? '' : `, at value ${at}: ${values[at].toPrecision(6)} and ${expected[at].toPrecision(6)}`;
  return {
    agrees,
    summary: `largest difference ${largest.toExponential(2)} (peak ${peak.toPrecision(3)}, ${shapeOf(result)})${where}`,
  };
}
