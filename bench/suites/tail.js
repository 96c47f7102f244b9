import { mapValues, tensor } from '../../tests/support/tensors.js';
import { hopsOf, openStream } from '../races.js';
import { quantile } from '../timing.js';

export const title = 'The 99th percentile of a push over its median, on a signal and then on a minute of silence';

/** A minute: at 16 kHz where a frame is a sample, and else at 100 pushes a second. */
const pushesIn = (pulsed, { hop }) => (pulsed.inputs[0].dims.every((dim) => dim <= 1) ? (60 * 16000) / hop : 6000);

function measure(session, chunks, count) {
  const times = Float64Array.from({ length: count }, (_, index) => {
    const start = performance.now();
    session.push(chunks[index % chunks.length]);
    return 1000 * (performance.now() - start);
  });
  const [median, slow, worst] = [0.5, 0.99, 1].map((share) => quantile(times, share));
  return { unit: 'x', ours: slow / median, note: `median ${median.toFixed(1)} us, worst ${worst.toFixed(0)} us` };
}

export function* rows({ cases }) {
  for (const c of cases.filter(({ kind }) => kind !== 'whole')) {
    const pulsed = openStream(c);
    const [session, hops, count] = [pulsed.createSession(), hopsOf(c), pushesIn(pulsed, c)];
    const silence = mapValues(hops[0], ({ dims, type }) => tensor(dims, 0, type));
    measure(session, hops, count / 3); // Warms up.
    yield { name: `${c.name}, signal`, ...measure(session, hops, count / 3) };
    yield { name: `${c.name}, silence`, ...measure(session, [silence], count) };
    for (const handle of [session, pulsed]) handle.dispose();
  }
}
