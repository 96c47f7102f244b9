import { loadRecipe } from 'pulsify/recipes';
import { liveBytes } from '../memory.js';
import { speechLike } from '../signals.js';
import { milliseconds } from '../timing.js';

export const title = '24 hours of audio through one session of the built-in denoiser';
export const optional = true;

export async function* rows() {
  const model = await loadRecipe('denoise');
  const session = model.pulsify({ pulse: 256 }).createSession();
  const clip = speechLike(16 * model.sampleRate);
  const hops = Array.from({ length: clip.length / 256 }, (_, at) => clip.subarray(256 * at, 256 * (at + 1)));
  const [into, ...clips] = [new Float32Array(4096), new Float32Array(clip.length), new Float32Array(clip.length)];
  const playHour = (last) => {
    for (let played = 0; played < 3600; played += 16) {
      let at = 0;
      for (const hop of hops) {
        session.write(hop);
        const frames = session.read('enhanced', into);
        if (played + 16 >= 3600) last.set(into.subarray(0, frames), at);
        at += frames;
      }
    }
  };
  const times = [await milliseconds(() => playHour(clips[0]))];
  const memory = liveBytes();
  while (times.length < 24) times.push(await milliseconds(() => playHour(clips[1])));

  yield { name: 'the first hour', unit: 's', ours: times[0] / 1000 };
  yield { name: 'the last hour', unit: 's', ours: times.at(-1) / 1000 };
  yield { name: 'memory added after the first hour', unit: 'KB', ours: (liveBytes() - memory) / 1000 };
  const drift = clips[0].reduce((most, value, index) => Math.max(most, Math.abs(value - clips[1][index])), 0);
  yield { name: 'largest change in the result for the same clip', unit: '', ours: drift };
}
