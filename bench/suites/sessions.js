import { inFreshProcess } from '../fresh.js';

export const title = 'The memory of 1,000 sessions of one model, in the engine and in JavaScript';

export async function* rows({ cases }) {
  for (const c of cases.filter(({ kind }) => kind !== 'whole')) {
    const { bytes, stateBytes } = await inFreshProcess('sessionBytes', c);
    const note = `each has ${stateBytes} bytes of state, and takes ${Math.round(bytes - stateBytes)} more`;
    yield { name: c.name, unit: 'MB', ours: (1000 * bytes) / 1e6, note };
  }
}
