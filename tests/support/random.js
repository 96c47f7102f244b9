// Under Jest, looking a global up costs far more than the arithmetic of a value.
const { floor, imul } = Math;

/** A seeded source of random values (splitmix32), so that every test and benchmark can be repeated. */
export function createRandom(seed = 1) {
  let state = seed;
  const unit = () => {
    state = (state + 0x9e3779b9) | 0;
    const a = imul(state ^ (state >>> 16), 0x21f0aaad);
    const b = imul(a ^ (a >>> 15), 0x735a2d97);
    return ((b ^ (b >>> 15)) >>> 0) / 2 ** 32;
  };
  const integer = (least, most) => least + floor(unit() * (most - least + 1));
  return {
    /** An integer from `least` to `most`, both included. */
    integer,
    real: (low = -1, high = 1) => low + (high - low) * unit(),
    chance: (probability = 0.5) => unit() < probability,
    pick: (items) => items[integer(0, items.length - 1)],
    shuffle: (items) =>
      items
        .map((item) => [unit(), item])
        .sort(([a], [b]) => a - b)
        .map(([, item]) => item),
  };
}
