import { fromPortable } from 'pulsify';
import { ort } from '../../tests/support/reference.js';
import { mapValues, sliceTensor } from '../../tests/support/tensors.js';
import { lengthOf, openPeer } from '../races.js';
import { milliseconds } from '../timing.js';

export const title = 'A new length at each call of run, so that no plan is used twice';

const CALLS = 24;

export async function* rows({ cases }) {
  for (const c of cases.filter(({ kind, slide }) => kind === 'stream' && !slide)) {
    const { axis, constants, outputs } = c.options;
    const step = Math.max(1, Math.min(c.hop, Math.floor(lengthOf(c) / (2 * CALLS))));
    const [whole, ...clips] = Array.from({ length: CALLS + 1 }, (_, call) => ({
      ...constants,
      ...mapValues(c.inputs, (x, name) => sliceTensor(x, axis[name], 0, lengthOf(c) - call * step)),
    }));
    const [model, { session, feed }] = [fromPortable(c.model), await openPeer(ort, c)];
    const runtimes = { ours: (clip) => model.run(clip, { outputs }), peer: (clip) => session.run(feed(clip), outputs) };
    const row = { name: c.name, unit: 'ms', ours: 0, peer: 0 };
    for (const run of Object.values(runtimes)) for (let call = 0; call < 5; call++) await run(whole);
    for (const clip of clips)
      for (const side in runtimes) row[side] += (await milliseconds(() => runtimes[side](clip))) / CALLS;
    yield row;
    model.dispose();
    await session.release();
  }
}
