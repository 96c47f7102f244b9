import { availableParallelism } from 'node:os';
import { loadRecipe } from 'pulsify/recipes';
import { inFolder, RATE, timeRun, writeRecording } from '../command.js';
import { speechLike } from '../signals.js';
import { microseconds } from '../timing.js';

export const title = 'The command on files, with the built-in denoiser, start-up included';
export const optional = true;

const HOUR = 3600;

/** The seconds that the engine alone takes for a second of audio, with no file, copy or process. */
async function engineTime() {
  const samples = speechLike(2 * RATE);
  const session = (await loadRecipe('denoise')).pulsify({ pulse: samples.length }).createSession();
  const into = new Float32Array(2 * samples.length);
  const time = await microseconds(() => {
    session.write(samples);
    session.read('enhanced', into);
  });
  return time / 2e6;
}

async function writeCorpus(at, folder, count, seconds) {
  for (let index = 0; index < count; index++) await writeRecording(at(`${folder}/${index}.wav`), seconds);
  return at(folder);
}

export const rows = () =>
  inFolder(async function* (at) {
    const run = (input, jobs) => timeRun('denoise', input, '-o', at('out/'), '--jobs', String(jobs));
    const engine = await engineTime();

    const long = await run(await writeCorpus(at, 'long', 1, 2 * HOUR), 1);
    const share = (100 * 2 * HOUR * engine) / long.seconds;
    yield { name: 'a two-hour WAV, share of the engine’s own throughput', unit: '%', ours: share };

    const many = await writeCorpus(at, 'many', 60, 300);
    const [one, two] = [await run(many, 1), await run(many, 2)];
    const note = `${availableParallelism()} cores here`;
    yield { name: '60 five-minute files, two jobs against one', unit: 'x', ours: one.seconds / two.seconds, note };

    const short = await run(await writeCorpus(at, 'short', 10000, 1), 2);
    yield { name: '10,000 one-second files, two jobs', unit: 's', ours: short.seconds };
    const single = await run(at('short/0.wav'), 1);
    yield { name: 'one such file: start-up and loading the model', unit: 's', ours: single.seconds };
  });
