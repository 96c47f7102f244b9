import { invalid } from '../../core/arguments.js';
import { encodePcm, pcmLayout, type PcmEncoding } from '../../streams/pcm.js';
import { writeWhole, type Sink } from '../sink.js';
import type { AudioClip } from './read.js';
import type { AudioFormat } from './format.js';
import { wavHeader } from './wav.js';

type Blocks = AsyncIterable<Float32Array[]> | Iterable<Float32Array[]>;

/** Writes headerless samples, and returns how many frames there were. */
export async function writeRaw(sink: Sink, { encoding }: AudioFormat, blocks: Blocks): Promise<number> {
  let frames = 0;
  for await (const block of blocks) {
    frames += block[0].length;
    await sink.write(encodePcm(block, encoding));
  }
  return frames;
}

export async function writeWav(sink: Sink, format: AudioFormat, blocks: Blocks): Promise<void> {
  await sink.write(wavHeader(format, format.frames));
  const frames = await writeRaw(sink, format, blocks);
  const sized = sink.rewrite !== undefined || format.frames !== undefined;
  if (sized && (frames * format.channels * pcmLayout(format.encoding).bytes) % 2) await sink.write(new Uint8Array(1));
  if (frames !== format.frames) await sink.rewrite?.(wavHeader(format, frames));
}

/** Writes a WAV file, which appears only once it is whole. Samples are 16-bit by default, and clip at full scale. */
export async function writeAudio(
  path: string,
  { sampleRate, channels }: AudioClip,
  { encoding = 's16le' }: { encoding?: PcmEncoding } = {},
): Promise<void> {
  const frames = channels[0]?.length;
  if (!frames || channels.some(({ length }) => length !== frames)) {
    throw invalid(`Cannot write ${path}: \`channels\` must be a list of arrays of samples, all of one length.`);
  }
  if (!Number.isInteger(sampleRate) || sampleRate <= 0) {
    throw invalid(`Cannot write ${path}: its sample rate is ${sampleRate}, not a whole number above 0.`);
  }
  await writeWhole(path, (sink) =>
    writeWav(sink, { sampleRate, channels: channels.length, encoding, frames }, [channels]),
  );
}
