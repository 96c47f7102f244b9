import { fromPortable } from 'pulsify';
import { ort } from '../../tests/support/reference.js';
import { concatTensors, mapValues, sliceTensor } from '../../tests/support/tensors.js';
import { lengthOf, openPeer } from '../races.js';
import { milliseconds } from '../timing.js';

export const title = 'A new length at each call of run, so that no cached plan fits: the mean of up to 1,000 calls';

const [CALLS, PATIENCE] = [1000, 4000];
/** How many lengths take turns. The few are all short, which is the worst case, and still more than the cache holds. */
const SPREADS = [1000, 20];
/** Shares no factor with a spread, so that its multiples visit every length, in a scattered order. */
const JUMP = 379;

const hasOpenLength = ({ options, slide }) => !slide && Object.values(options.axis ?? {}).some((axis) => axis >= 0);

async function race(c, spread) {
  const { axis, constants, outputs } = c.options;
  const [shortest, step] = [Math.ceil(lengthOf(c) / 2), Math.ceil(c.hop / 8)];
  const copies = Math.ceil((shortest + spread * step) / lengthOf(c));
  const long = mapValues(c.inputs, (x, name) => concatTensors(Array(copies).fill(x), axis[name]));
  const clipOf = (call) => ({
    ...constants,
    ...mapValues(long, (x, name) => sliceTensor(x, axis[name], 0, shortest + ((call * JUMP) % spread) * step)),
  });
  const [model, { session, feed }] = [fromPortable(c.model), await openPeer(ort, c)];
  const runtimes = { ours: (clip) => model.run(clip, { outputs }), peer: (clip) => session.run(feed(clip), outputs) };
  for (const run of Object.values(runtimes)) for (let call = 0; call < 5; call++) await run(clipOf(0));

  const spent = { ours: 0, peer: 0 };
  let calls = 0;
  for (; calls < CALLS && spent.ours + spent.peer < PATIENCE; calls++) {
    const clip = clipOf(calls + 1);
    for (const side in runtimes) spent[side] += await milliseconds(() => runtimes[side](clip));
  }
  model.dispose();
  await session.release();
  return { unit: 'ms', ...mapValues(spent, (total) => total / calls), note: `${calls} calls` };
}

export async function* rows({ cases }) {
  for (const c of cases.filter(hasOpenLength)) {
    for (const spread of SPREADS) yield { name: `${c.name}, ${spread} lengths`, ...(await race(c, spread)) };
  }
}
