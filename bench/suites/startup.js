import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mapValues } from '../../tests/support/tensors.js';
import { hopsOf } from '../races.js';
import { quantile } from '../timing.js';

export const title =
  'From import to the first result of a step model, in a fresh process: time, and resident memory added';

async function inFreshProcess(job) {
  const child = fork(new URL('../first-result.js', import.meta.url), { serialization: 'advanced' });
  let cost;
  child.once('message', (message) => (cost = message)).send(job);
  await once(child, 'close');
  if (!cost) throw new Error(`the process for '${job.runtime}' gave no result`);
  return cost;
}

export async function* rows({ cases }) {
  for (const c of cases.filter(({ kind, model }) => kind === 'step' && !model.externalData).slice(0, 2)) {
    const [chunk] = hopsOf(c);
    const feeds = { ...c.options.constants, ...c.first, ...mapValues(chunk, (x) => ({ ...x, dims: x.dims.slice(1) })) };
    const costs = { ours: [], peer: [] };
    for (let round = 0; round < 5; round++) {
      for (const runtime in costs) {
        costs[runtime].push(await inFreshProcess({ runtime, bytes: c.model.bytes, options: c.options, chunk, feeds }));
      }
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
