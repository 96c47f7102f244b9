import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { decodePcm, encodePcm } from 'pulsify';
import { loadRecipe, recipes } from 'pulsify/recipes';
import { openOrt, ort } from '../../tests/support/reference.js';
import { speechLike } from '../signals.js';
import { race } from '../timing.js';

export const title = 'Live 8 kHz calls through silero-vad: 1,000 calls in turn, each sending 20 ms of mu-law';

const CALLS = 1000;
const [PACKET, HOP, CONTEXT] = [160, 256, 32];
/** Eight packets are five whole hops. */
const packets = Array(8).fill(encodePcm(speechLike(PACKET), 'mulaw'));

async function ourCall(models) {
  const vad = (await loadRecipe('silero-vad', { sampleRate: 8000, models })).pulsify({ pulse: PACKET });
  return () => {
    const session = vad.createSession();
    return (samples) => session.push(samples);
  };
}

/** The glue that a server around onnxruntime-web needs: gather a hop, keep its context, and feed the state back. */
async function peerCall(models) {
  const session = await openOrt(await readFile(join(models, recipes['silero-vad'].files[0].path)));
  const sr = new ort.Tensor('int64', BigInt64Array.of(8000n), []);
  return () => {
    const window = new Float32Array(CONTEXT + HOP + PACKET);
    let [filled, state] = [CONTEXT, new ort.Tensor('float32', new Float32Array(256), [2, 1, 128])];
    return async (samples) => {
      window.set(samples, filled);
      if ((filled += PACKET) < CONTEXT + HOP) return;
      const input = new ort.Tensor('float32', window.subarray(0, CONTEXT + HOP), [1, CONTEXT + HOP]);
      ({ stateN: state } = await session.run({ input, state, sr }));
      window.copyWithin(0, HOP);
      filled -= HOP;
    };
  };
}

function serveCalls(createCall) {
  const calls = Array.from({ length: CALLS }, createCall);
  return async () => {
    for (const packet of packets) for (const call of calls) await call(decodePcm(packet, 'mulaw'));
  };
}

export async function* rows({ weights: models }) {
  if (!models) return;
  const { ours, peer } = await race(serveCalls(await ourCall(models)), serveCalls(await peerCall(models)), CALLS);
  const played = packets.length * 20000;
  yield {
    name: 'calls that one core carries',
    unit: '',
    ours: played / ours,
    peer: played / peer,
    higherIsBetter: true,
  };
}
