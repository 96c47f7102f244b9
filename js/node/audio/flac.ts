import { FLACDecoder } from '@wasm-audio-decoders/flac';
import type { ByteReader } from './byte-reader.js';
import { decodeAll, recordingOf, type Decoded, type Decoder } from './compressed.js';
import { flacCrc } from './crc.js';
import type { AudioFormat, Recording } from './format.js';

/** Small, because silence takes about 14 bytes for 4,096 samples. */
const PIECE_BYTES = 4096;
const ID3V1_BYTES = 128;

/** The library puts full scale at 2^(bits - 1) - 1. This moves it to 2^(bits - 1), so that a FLAC reads as its WAV does. */
function rescale(decoded: Decoded & { bitDepth: number }): Decoded {
  const scale = 2 ** (decoded.bitDepth - 1);
  for (const channel of decoded.channelData) {
    for (let i = 0; i < channel.length; i++) channel[i] = Math.round(channel[i] * (scale - 1)) / scale;
  }
  return decoded;
}

export class ExactFlacDecoder implements Decoder {
  readonly #decoder = new FLACDecoder();
  readonly ready = this.#decoder.ready;
  decode = (bytes: Uint8Array): Promise<Decoded> => this.#decoder.decode(bytes).then(rescale);
  flush = (): Promise<Decoded> => this.#decoder.flush().then(rescale);
  free = (): void => this.#decoder.free();
}

/** RFC 9639, section 8.2. */
function parseStreamInfo(block: Buffer): Partial<AudioFormat> {
  return {
    sampleRate: block.readUIntBE(10, 3) >> 4,
    channels: ((block.readUInt8(12) >> 1) & 7) + 1,
    frames: block.readUIntBE(13, 5) % 2 ** 36 || undefined,
  };
}

/**
 * The audio frames, less any ID3v1 tag after them. Each frame ends with its own CRC-16, which brings the
 * running CRC back to zero: that shows a cut even in a file that was piped, and so declares no length.
 */
async function* frames(reader: ByteReader, checked: boolean): AsyncGenerator<Uint8Array> {
  let crc = 0;
  for (let last = false; !last;) {
    const ahead = await reader.peek(PIECE_BYTES + ID3V1_BYTES + 1);
    last = ahead.length <= PIECE_BYTES + ID3V1_BYTES;
    const tagged = last && ahead.subarray(-ID3V1_BYTES).toString('latin1', 0, 3) === 'TAG';
    const piece = await reader.read(
      last ? Math.max(ahead.length - (tagged ? ID3V1_BYTES : 0), 0) : PIECE_BYTES,
      'a frame',
    );
    if (checked) crc = flacCrc(piece, crc);
    yield piece;
  }
  if (crc !== 0) throw reader.invalid('is cut short or damaged: its frames fail their checksum');
}

export async function openFlac(reader: ByteReader): Promise<Recording> {
  await reader.skip(4, 'its header');
  let format: Partial<AudioFormat> | undefined;
  for (let last = false; !last;) {
    const head = await reader.read(4, 'its header');
    last = head.readUInt8(0) >= 0x80;
    const block = await reader.read(head.readUIntBE(1, 3), 'its header');
    if (head.readUInt8(0) % 0x80 === 0 && block.length >= 18) format = parseStreamInfo(block);
  }
  if (!format) throw reader.invalid('is damaged: it has no STREAMINFO block');
  if ((await reader.peek(4)).length < 4) throw reader.invalid('has no samples');
  return recordingOf(
    reader,
    decodeAll(reader, () => new ExactFlacDecoder(), frames(reader, !format.frames)),
    format,
  );
}
