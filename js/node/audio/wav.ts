import { pcmLayout, type PcmEncoding } from '../../streams/pcm.js';
import type { AudioFormat } from './format.js';

export const WavTag = { integer: 1, float: 3, alaw: 6, mulaw: 7, extensible: 0xfffe } as const;

/** In a 32-bit size: "see the ds64 chunk" in RF64, and otherwise "until the stream ends". */
export const UNKNOWN_SIZE = 0xffffffff;

const tags: Record<PcmEncoding, number> = {
  s16le: WavTag.integer,
  s24le: WavTag.integer,
  f32le: WavTag.float,
  mulaw: WavTag.mulaw,
  alaw: WavTag.alaw,
};

/** Past this many bytes of samples, the file's size may not fit in 32 bits. */
const MOST_RIFF_BYTES = UNKNOWN_SIZE - 256;

/** Little-endian integers, each given as [bytes, value]. */
function fields(...values: [2 | 4 | 8, number][]): Buffer {
  return Buffer.concat(
    values.map(([bytes, value]) => {
      const field = Buffer.alloc(8);
      field.writeBigUInt64LE(BigInt(value));
      return field.subarray(0, bytes);
    }),
  );
}

function chunk(id: string, body: Buffer, size = body.length): Buffer {
  return Buffer.concat([Buffer.from(id), fields([4, size]), body]);
}

/**
 * The header of a WAV of `frames` frames, or of unknown length. Its size depends on `format` alone, so the
 * last header can be written over the first: a file that may pass 4 GB has room to turn into RF64.
 */
export function wavHeader(format: AudioFormat, frames: number | undefined): Buffer {
  const { sampleRate, channels, encoding } = format;
  const tag = tags[encoding];
  const { bytes } = pcmLayout(encoding);
  const frameBytes = bytes * channels;
  const dataSize = (frames ?? 0) * frameBytes;
  const long = dataSize > MOST_RIFF_BYTES;
  const short = (size: number) => (long || frames === undefined ? UNKNOWN_SIZE : size);

  const common = fields(
    [2, tag],
    [2, channels],
    [4, sampleRate],
    [4, sampleRate * frameBytes],
    [2, frameBytes],
    [2, 8 * bytes],
  );
  const description =
    tag === WavTag.integer
      ? chunk('fmt ', common)
      : Buffer.concat([
          chunk('fmt ', Buffer.concat([common, fields([2, 0])])),
          chunk('fact', fields([4, short(frames ?? 0)])),
        ]);
  const room =
    (format.frames ?? Infinity) * frameBytes > MOST_RIFF_BYTES ? chunk('JUNK', Buffer.alloc(28)) : Buffer.alloc(0);
  const riffSize = 12 + room.length + description.length + dataSize + (dataSize % 2);
  return Buffer.concat([
    chunk(long ? 'RF64' : 'RIFF', Buffer.from('WAVE'), short(riffSize)),
    long ? chunk('ds64', fields([8, riffSize], [8, dataSize], [8, frames ?? 0], [4, 0])) : room,
    description,
    chunk('data', Buffer.alloc(0), short(dataSize)),
  ]);
}
