import { inFolder, timeRun, writeRecording } from '../command.js';

export const title = 'The command on very long WAVs, with the built-in denoiser (needs 2.5 GB of disk)';
export const optional = true;

export const rows = () =>
  inFolder(async function* (at) {
    for (const hours of [1, 10]) {
      await writeRecording(at('in.wav'), hours * 3600);
      const { seconds, megabytes } = await timeRun('denoise', at('in.wav'), '-o', at('out.wav'));
      yield { name: `${hours} h, time`, unit: 's', ours: seconds };
      yield { name: `${hours} h, peak memory`, unit: 'MB', ours: megabytes };
    }
  });
