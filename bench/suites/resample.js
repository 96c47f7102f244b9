import { pipeline } from 'pulsify';
import { speechLike } from '../signals.js';
import { microseconds } from '../timing.js';

export const title = 'The resampler, in times real time';

const PAIRS = [
  [48000, 16000],
  [44100, 16000],
  [16000, 48000],
  [16000, 44100],
  [44100, 48000],
];

export async function* rows() {
  for (const [from, to] of PAIRS) {
    const model = await pipeline((p) => ({ resampled: p.resample(p.input('audio'), { from, to }) }));
    for (const pulse of [128, 4096]) {
      const pulsed = model.pulsify({ pulse });
      const session = pulsed.createSession();
      const [samples, into] = [speechLike(pulse), new Float32Array(4 * pulse)];
      const time = await microseconds(() => {
        session.write(samples);
        session.read('resampled', into);
      });
      const note = `latency ${((1000 * pulsed.outputs[0].latency) / from).toFixed(1)} ms`;
      const name = `${from} to ${to} Hz, ${pulse} samples a push`;
      yield { name, unit: 'x', ours: (1e6 * pulse) / from / time, higherIsBetter: true, note };
      for (const handle of [session, pulsed]) handle.dispose();
    }
    model.dispose();
  }
}
