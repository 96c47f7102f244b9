import { loadRecipe } from 'pulsify/recipes';
import { liveBytes } from '../memory.js';
import { speechLike } from '../signals.js';
import { milliseconds } from '../timing.js';

export const title = '24 hours of audio through one session (silero-vad and gtcrn need --models)';
export const optional = true;

const [HOP, CLIP_SECONDS, HOURS] = [512, 16, 24];

async function* playDay(name, models) {
  const model = await loadRecipe(name, { models });
  const pulsed = model.pulsify({ pulse: HOP });
  const [session, [output]] = [pulsed.createSession(), pulsed.outputs];
  const clip = speechLike(CLIP_SECONDS * model.sampleRate);
  const hops = Array.from({ length: clip.length / HOP }, (_, at) => clip.subarray(HOP * at, HOP * (at + 1)));
  const [into, ...clips] = [new Float32Array(4096), new Float32Array(clip.length), new Float32Array(clip.length)];
  let total = 0;
  const playHour = (last) => {
    for (let played = 0; played < 3600; played += CLIP_SECONDS) {
      let at = 0;
      for (const hop of hops) {
        session.write(hop);
        const frames = session.read(output.name, into);
        if (played + CLIP_SECONDS >= 3600) last.set(into.subarray(0, frames), at);
        at += frames;
      }
      total += at;
    }
  };
  const times = [await milliseconds(() => playHour(clips[0]))];
  const memory = liveBytes();
  while (times.length < HOURS) times.push(await milliseconds(() => playHour(clips[1])));

  yield { name: `${name}, the first hour`, unit: 's', ours: times[0] / 1000 };
  yield { name: `${name}, the last hour`, unit: 's', ours: times.at(-1) / 1000 };
  yield { name: `${name}, memory added after the first hour`, unit: 'KB', ours: (liveBytes() - memory) / 1000 };
  const drift = clips[0].reduce((most, value, index) => Math.max(most, Math.abs(value - clips[1][index])), 0);
  yield { name: `${name}, largest change in the result for the same clip`, unit: '', ours: drift };
  total += session.flush()[output.name].dims[output.axis];
  const expected = (HOURS * 3600 * model.sampleRate * output.rate.out) / output.rate.in;
  yield { name: `${name}, frames too many or too few`, unit: '', ours: total - expected, note: `of ${expected}` };
}

export async function* rows({ weights: models }) {
  for (const name of models ? ['denoise', 'silero-vad', 'gtcrn'] : ['denoise']) yield* playDay(name, models);
}
