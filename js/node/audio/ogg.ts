// Ogg pages (RFC 3533), of Vorbis, Opus or FLAC. Chained streams are joined; streams of anything else are passed over.

import type { ByteReader } from './byte-reader.js';
import { decodeAll, recordingOf, type Decoded, type Decoder } from './compressed.js';
import { oggCrc } from './crc.js';
import type { Recording } from './format.js';

interface Page {
  bytes: Buffer;
  body: Buffer;
  /** The samples up to the end of this page. */
  granule: number;
  serial: number;
  sequence: number;
  last: boolean;
}

/** By the bytes that start a stream. Each decoder is loaded only when a file needs it. */
const codecs: Record<string, () => Promise<new () => Decoder>> = {
  '\x01vorbis': async () => (await import('@wasm-audio-decoders/ogg-vorbis')).OggVorbisDecoder,
  OpusHead: async () => (await import('ogg-opus-decoder')).OggOpusDecoder,
  '\x7fFLAC': async () => (await import('./flac.js')).ExactFlacDecoder,
};

async function readPage(reader: ByteReader): Promise<Page | undefined> {
  if ((await reader.peek(4)).toString('latin1') !== 'OggS') return undefined;
  const head = await reader.read(27, 'a page');
  const sizes = await reader.read(head.readUInt8(26), 'a page');
  const body = await reader.read(
    sizes.reduce((sum, size) => sum + size, 0),
    'a page',
  );
  const crc = [head.subarray(0, 22), new Uint8Array(4), head.subarray(26), sizes, body].reduce(
    (crc, part) => oggCrc(part, crc),
    0,
  );
  if (crc !== head.readInt32LE(22))
    throw reader.invalid(`is damaged: the page before byte ${reader.position} fails its checksum`);
  return {
    bytes: Buffer.concat([head, sizes, body]),
    granule: Number(head.readBigInt64LE(6)),
    body,
    serial: head.readUInt32LE(14),
    sequence: head.readUInt32LE(18),
    last: (head.readUInt8(5) & 4) !== 0,
  };
}

/** The pages of the stream that `first` starts, up to the one that is marked as its last. */
async function* pagesFrom(reader: ByteReader, first: Page): AsyncGenerator<Page> {
  yield first;
  for (let previous = first; !previous.last;) {
    const page = await readPage(reader);
    if (!page)
      throw reader.invalid(`is cut short or damaged: its pages stop at byte ${reader.position}, before the last one`);
    if (page.serial !== first.serial) continue;
    // A recording of a broadcast joins its audio at any page, after header pages that were sent to it alone.
    if (page.sequence !== previous.sequence + 1 && previous.granule > 0) {
      throw reader.invalid(`is damaged: a page is missing before byte ${reader.position}`);
    }
    yield page;
    previous = page;
  }
}

/** The last page says where the samples end. The Opus decoder overshoots that when all its audio is on one page. */
async function* decodeStream(reader: ByteReader, Codec: new () => Decoder, first: Page): AsyncGenerator<Decoded> {
  const preSkip = /^OpusHead.{4}/s.test(first.body.toString('latin1')) ? first.body.readUInt16LE(10) : 0;
  let end = Infinity;
  async function* pieces(): AsyncGenerator<Uint8Array> {
    for await (const { bytes, granule, last } of pagesFrom(reader, first)) {
      if (last && granule > 0) end = granule - preSkip;
      yield bytes;
    }
  }
  let position = 0;
  for await (const decoded of decodeAll(reader, () => new Codec(), pieces())) {
    const samplesDecoded = Math.max(Math.min(decoded.samplesDecoded, end - position), 0);
    position += samplesDecoded;
    yield {
      ...decoded,
      samplesDecoded,
      channelData: decoded.channelData.map((channel) => channel.subarray(0, samplesDecoded)),
    };
  }
}

async function* decodeStreams(reader: ByteReader): AsyncGenerator<Decoded> {
  let found = false;
  for (let page; (page = await readPage(reader));) {
    const start = page.body.toString('latin1', 0, 8);
    const load = Object.entries(codecs).find(([magic]) => start.startsWith(magic))?.[1];
    if (!load) continue;
    found = true;
    yield* decodeStream(reader, await load(), page);
  }
  if (!found) throw reader.invalid('is an Ogg file with no Vorbis, Opus or FLAC audio in it');
}

export function openOgg(reader: ByteReader): Promise<Recording> {
  return recordingOf(reader, decodeStreams(reader), {});
}
