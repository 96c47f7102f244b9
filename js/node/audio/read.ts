import { createReadStream } from 'node:fs';
import { invalid } from '../../core/arguments.js';
import { PulsifyError } from '../../core/errors.js';
import { pcmLayout, type PcmEncoding } from '../../streams/pcm.js';
import { ByteReader } from './byte-reader.js';
import { skipId3 } from './id3.js';
import { findMpegFrames, MPEG_SEARCH_BYTES } from './mpeg-frame.js';
import { readSamples } from './raw.js';
import type { AudioFormat, Recording } from './format.js';
import { openWav } from './wav-reader.js';

/** A path, a `file:` URL, or a stream of bytes such as `process.stdin`. */
export type AudioSource = string | URL | AsyncIterable<Uint8Array>;

/** What headerless samples cannot say for themselves. */
export interface RawFormat {
  encoding: PcmEncoding;
  sampleRate: number;
  /** Default: 1. */
  channels?: number | undefined;
}

export interface ReadOptions {
  /** Read the source as headerless samples. Otherwise its first bytes tell its format, whatever its name. */
  raw?: RawFormat | undefined;
  /** What errors call the source. Default: its path. */
  name?: string | undefined;
}

/**
 * An open recording. Iterate it once, for blocks of one array a channel, each with a buffer of its own. It closes when
 * the loop ends.
 */
export interface AudioReader extends AudioFormat, AsyncIterable<Float32Array[]> {
  /** Releases a source that will not be iterated. */
  close(): Promise<void>;
}

/** A whole recording, in memory. */
export interface AudioClip {
  sampleRate: number;
  /** One array a channel, with full scale at 1. */
  channels: Float32Array[];
}

const MOST_CHANNELS = 256;

function openRaw(reader: ByteReader, { encoding, sampleRate, channels = 1 }: RawFormat): Recording {
  if (![sampleRate, channels].every((value) => Number.isInteger(value) && value > 0)) {
    throw invalid(
      `Raw audio needs a sample rate and channels that are whole numbers above 0, not ${sampleRate} and ${channels}.`,
    );
  }
  return { sampleRate, channels, encoding, blocks: readSamples(reader, pcmLayout(encoding), channels, 'stream') };
}

async function openByContent(reader: ByteReader): Promise<Recording> {
  if ((await reader.peek(1)).length === 0) throw reader.invalid('is empty');
  await skipId3(reader);
  const magic = (await reader.peek(4)).toString('latin1');
  if (['RIFF', 'RIFX', 'RF64', 'BW64'].includes(magic)) return openWav(reader);
  if (magic === 'fLaC') return (await import('./flac.js')).openFlac(reader);
  if (magic === 'OggS') return (await import('./ogg.js')).openOgg(reader);
  const start = findMpegFrames(await reader.peek(MPEG_SEARCH_BYTES));
  if (start === undefined) {
    throw reader.invalid(
      'is not WAV, FLAC, MP3 or Ogg audio. Convert it, as with ffmpeg, or give its encoding and rate if it is raw samples',
    );
  }
  await reader.skip(start, 'a tag');
  return (await import('./mp3.js')).openMp3(reader);
}

async function* checkedBlocks(reader: ByteReader, blocks: Recording['blocks']): AsyncGenerator<Float32Array[]> {
  try {
    let empty = true;
    for await (const block of blocks) {
      if (!block[0]?.length) continue;
      empty = false;
      yield block;
    }
    if (empty) throw reader.invalid('has no samples');
  } finally {
    await reader.close();
  }
}

/**
 * Opens WAV, FLAC, MP3, Ogg or raw audio, to be read a block at a time in constant memory.
 * A source that is cut short throws `INVALID_AUDIO` from the loop, at the latest in place of its end.
 */
export async function openAudio(source: AudioSource, options: ReadOptions = {}): Promise<AudioReader> {
  const reader =
    typeof source === 'string' || source instanceof URL
      ? new ByteReader(createReadStream(source), options.name ?? String(source))
      : new ByteReader(source, options.name ?? 'The stream');
  try {
    // Reading starts at once, so that a file that cannot be opened fails here.
    await reader.peek(1);
    const { blocks, ...format } = options.raw ? openRaw(reader, options.raw) : await openByContent(reader);
    if (format.sampleRate === 0) throw reader.invalid('is damaged: its sample rate is 0');
    if (format.channels > MOST_CHANNELS) {
      throw new PulsifyError(
        'LIMIT',
        `${reader.name} has ${format.channels} channels, and the limit is ${MOST_CHANNELS}.`,
      );
    }
    return { ...format, [Symbol.asyncIterator]: () => checkedBlocks(reader, blocks), close: () => reader.close() };
  } catch (error) {
    await reader.close();
    throw error;
  }
}

/** Reads a whole recording into memory. {@link openAudio} suits long ones. */
export async function readAudio(source: AudioSource, options?: ReadOptions): Promise<AudioClip> {
  const audio = await openAudio(source, options);
  const blocks: Float32Array[][] = [];
  for await (const block of audio) blocks.push(block);
  const frames = blocks.reduce((sum, block) => sum + block[0].length, 0);
  const channels = Array.from({ length: audio.channels }, () => new Float32Array(frames));
  let offset = 0;
  for (const block of blocks) {
    channels.forEach((channel, index) => channel.set(block[index], offset));
    offset += block[0].length;
  }
  return { sampleRate: audio.sampleRate, channels };
}
