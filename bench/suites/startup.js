import { mapValues } from '../../tests/support/tensors.js';
import { inFreshProcess } from '../fresh.js';
import { hopsOf } from '../races.js';
import { quantile } from '../timing.js';

export const title =
  'From import to the first result of a step model, in a fresh process: time, and resident memory added';

export async function* rows({ cases }) {
  for (const c of cases.filter(({ kind }) => kind === 'step').slice(0, 2)) {
    const [chunk] = hopsOf(c);
    const feeds = { ...c.options.constants, ...c.first, ...mapValues(chunk, (x) => ({ ...x, dims: x.dims.slice(1) })) };
    const costs = { ours: [], peer: [] };
    for (let round = 0; round < 5; round++) {
      costs.ours.push(await inFreshProcess('firstResult', { model: c.model, options: c.options, chunk }));
      costs.peer.push(await inFreshProcess('peersFirstResult', { model: c.model, feeds }));
    }
    for (const unit of ['ms', 'MB']) {
      const medians = mapValues(costs, (all) =>
        quantile(
          all.map((cost) => cost[unit]),
          0.5,
        ),
      );
      yield { name: c.name, unit, ...medians };
    }
  }
}
