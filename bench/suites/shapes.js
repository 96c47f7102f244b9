import { fromPortable } from 'pulsify';
import { ort } from '../../tests/support/reference.js';
import { mapValues, sliceTensor } from '../../tests/support/tensors.js';
import { lengthOf, openPeer } from '../races.js';
import { milliseconds } from '../timing.js';

export const title = 'A new length at each call of run, so that no cached plan fits: the mean of up to 1,000 calls';

const [CALLS, PATIENCE] = [1000, 4000];

const hasOpenLength = ({ options, slide }) => !slide && Object.values(options.axis ?? {}).some((axis) => axis >= 0);

export async function* rows({ cases }) {
  for (const c of cases.filter(hasOpenLength)) {
    const { axis, constants, outputs } = c.options;
    const clipOf = (length) => ({
      ...constants,
      ...mapValues(c.inputs, (x, name) => sliceTensor(x, axis[name], 0, length)),
    });
    // The lengths of the clip's second half come round again only after more of them than the cache holds.
    const lengths = Math.floor(lengthOf(c) / c.hop / 2);
    const step = lengths > 16 ? c.hop : Math.ceil(c.hop / 8);
    const [model, { session, feed }] = [fromPortable(c.model), await openPeer(ort, c)];
    const runtimes = { ours: (clip) => model.run(clip, { outputs }), peer: (clip) => session.run(feed(clip), outputs) };
    for (const run of Object.values(runtimes)) for (let call = 0; call < 5; call++) await run(clipOf(lengthOf(c)));

    const spent = { ours: 0, peer: 0 };
    let calls = 0;
    for (; calls < CALLS && spent.ours + spent.peer < PATIENCE; calls++) {
      const clip = clipOf(lengthOf(c) - (((calls + 1) * step) % Math.floor(lengthOf(c) / 2)));
      for (const side in runtimes) spent[side] += await milliseconds(() => runtimes[side](clip));
    }
    yield { name: c.name, unit: 'ms', ...mapValues(spent, (total) => total / calls), note: `${calls} calls` };
    model.dispose();
    await session.release();
  }
}
