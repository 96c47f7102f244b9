// Clocks for work that may or may not be asynchronous. This file also runs in browsers.

export const quantile = (values, share) => Float64Array.from(values).sort()[Math.floor(share * (values.length - 1))];

/** The mean over `milliseconds`. Calls are made in growing batches, so that reading the clock costs them nothing. */
async function meanMicroseconds(work, milliseconds) {
  const start = performance.now();
  let calls = 0;
  for (let batch = 1; calls === 0 || performance.now() - start < milliseconds; batch = Math.ceil(calls / 8)) {
    for (let call = 0; call < batch; call++) {
      const result = work();
      if (typeof result?.then === 'function') await result;
    }
    calls += batch;
  }
  return (1000 * (performance.now() - start)) / calls;
}

/** Warms each work up, then times them in turns, so that a busy moment of the machine hits all alike. */
async function medians(works) {
  for (const work of works) await meanMicroseconds(work, 500);
  const rounds = works.map(() => []);
  for (let round = 0; round < 7; round++) {
    for (const [index, work] of works.entries()) rounds[index].push(await meanMicroseconds(work, 50));
  }
  return rounds.map((times) => quantile(times, 0.5));
}

/** The median time of a call of `work`, once warm. */
export const microseconds = async (work) => (await medians([work]))[0];

/** The fields of a row that compares two ways to do the same `count` things, per thing. */
export async function race(ourWork, peerWork, count = 1) {
  const [ours, peer] = await medians([ourWork, peerWork]);
  return { unit: 'us', ours: ours / count, peer: peer / count };
}

/** The time of one call, for work that can only be done once. */
export async function milliseconds(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
