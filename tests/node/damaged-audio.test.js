// Damages audio files at random. Each must be read, or be refused by name. MUTATIONS sets how many of each are tried.
import { readdirSync, readFileSync } from 'node:fs';
import { jest } from '@jest/globals';
import { readAudio } from 'pulsify/node';
import { oggCrc } from '../../dist/node/audio/crc.js';
import { damageBytes } from '../support/damage.js';
import { createRandom } from '../support/random.js';
import { chunked, fixture } from './support.js';

const COUNT = Number(process.env.MUTATIONS ?? 60);

// The decoders log each packet that they reject.
jest.spyOn(console, 'error').mockImplementation(() => {});

/** Mends the checksums of Ogg pages, so that the damage reaches what lies behind them. */
function resealed(file) {
  for (let at = 0; file.toString('latin1', at, at + 4) === 'OggS' && at + 27 <= file.length;) {
    const sizes = file.subarray(at + 27, at + 27 + file[at + 26]);
    const page = file.subarray(at, at + sizes.reduce((sum, size) => sum + size, 27 + sizes.length));
    page.writeInt32LE(oggCrc(page.fill(0, 22, 26)), 22);
    at += page.length;
  }
  return file;
}

test.each(readdirSync(fixture('')).filter((name) => !name.endsWith('.sh')))(
  '%s',
  async (name) => {
    const [original, random] = [readFileSync(fixture(name)), createRandom(1)];
    const faults = [];
    for (let trial = 0; trial < COUNT; trial++) {
      const file = resealed(Buffer.from(damageBytes(original, random, random.pick([64, 256, Infinity]))));
      try {
        const { sampleRate, channels } = await readAudio(chunked(file, random.pick([100, 1 << 16])), { name });
        if (!(sampleRate > 0 && channels[0].length > 0)) faults.push(`${trial}: read as ${sampleRate} Hz and nothing`);
      } catch ({ code, message }) {
        if (!['INVALID_AUDIO', 'LIMIT'].includes(code) || !message.startsWith(name))
          faults.push(`${trial}: ${message}`);
      }
    }
    expect(faults).toEqual([]);
  },
  60_000 + 100 * COUNT,
);
