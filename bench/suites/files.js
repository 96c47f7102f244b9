import { availableParallelism } from 'node:os';
import { loadRecipe } from 'pulsify/recipes';
import { inFolder, RATE, timeRun, writeRecording } from '../command.js';
import { speechLike } from '../signals.js';
import { microseconds } from '../timing.js';

export const title = 'The command on files, start-up included (gtcrn needs --models)';
export const optional = true;

/** The seconds of audio that keep each recipe busy for about as long. */
const LONG = { denoise: 7200, gtcrn: 2400 };
const MANY = 60;

/** The seconds that the engine alone takes for a second of audio, with no file, copy or process. */
async function engineTime(recipe, models) {
  const samples = speechLike(2 * RATE);
  const session = (await loadRecipe(recipe, { models })).pulsify({ pulse: samples.length }).createSession();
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

export const rows = ({ weights }) =>
  inFolder(async function* (at) {
    const flags = ['-o', at('out/'), ...(weights ? ['--models', weights] : [])];
    const run = async (recipe, input, jobs) => (await timeRun(recipe, input, ...flags, '--jobs', `${jobs}`)).seconds;

    for (const recipe of weights ? ['denoise', 'gtcrn'] : ['denoise']) {
      const [seconds, engine] = [LONG[recipe], await engineTime(recipe, weights)];
      const long = await run(recipe, await writeCorpus(at, 'long', 1, seconds), 1);
      const name = `${recipe}, a WAV of ${seconds / 60} minutes`;
      yield { name, unit: '%', ours: (100 * seconds * engine) / long, note: 'of the engine’s own throughput' };

      const each = (2.5 * seconds) / MANY;
      const many = await writeCorpus(at, 'many', MANY, each);
      const ours = (await run(recipe, many, 1)) / (await run(recipe, many, 2));
      const note = `two jobs against one, on ${availableParallelism()} cores`;
      yield { name: `${recipe}, ${MANY} files of ${each} s`, unit: 'x', ours, note };
    }

    const short = await writeCorpus(at, 'short', 10000, 1);
    yield { name: 'denoise, 10,000 one-second files, two jobs', unit: 's', ours: await run('denoise', short, 2) };
    yield { name: 'one such file: start-up and loading', unit: 's', ours: await run('denoise', at('short/0.wav'), 1) };
  });
