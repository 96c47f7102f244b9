/** A copy that is cut off, or has a few bytes changed among the first `reach`. */
export function damageBytes(original, random, reach = Infinity) {
  const bytes = Uint8Array.from(original);
  if (random.chance(0.1)) return bytes.subarray(0, random.integer(0, bytes.length - 1));
  for (let count = random.integer(1, 3); count > 0; count--) {
    const at = random.integer(0, Math.min(bytes.length, reach) - 1);
    bytes[at] = random.pick([0, 1, 127, 255, bytes[at] + 1, bytes[at] - 1, random.integer(0, 255)]);
  }
  return bytes;
}
