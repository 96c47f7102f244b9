// Ogg pages (RFC 3533), of Vorbis, Opus or FLAC. Chained streams are joined; streams of anything else are passed over.

import type { ByteReader } from './byte-reader.js';
import { decodeAll, recordingOf, type Decoded, type Decoder } from './compressed.js';
import type { Recording } from './format.js';

interface Page {
  bytes: Buffer;
  body: Buffer;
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
  return {
    bytes: Buffer.concat([head, sizes, body]),
    body,
    serial: head.readUInt32LE(14),
    sequence: head.readUInt32LE(18),
    last: (head.readUInt8(5) & 4) !== 0,
  };
}

/** The pages of the stream that `first` starts, up to the one that is marked as its last. */
async function* pagesFrom(reader: ByteReader, first: Page): AsyncGenerator<Uint8Array> {
  yield first.bytes;
  for (let previous = first; !previous.last;) {
    const page = await readPage(reader);
    if (!page)
      throw reader.invalid(`is cut short or damaged: its pages stop at byte ${reader.position}, before the last one`);
    if (page.serial !== first.serial) continue;
    // A recording of a broadcast joins its audio at any page, after header pages that were sent to it alone.
    if (page.sequence !== previous.sequence + 1 && previous.bytes.readBigInt64LE(6) > 0n) {
      throw reader.invalid(`is damaged: a page is missing before byte ${reader.position}`);
    }
    yield page.bytes;
    previous = page;
  }
}

async function* decodeStreams(reader: ByteReader): AsyncGenerator<Decoded> {
  let found = false;
  for (let page; (page = await readPage(reader));) {
    const start = page.body.toString('latin1', 0, 8);
    const load = Object.entries(codecs).find(([magic]) => start.startsWith(magic))?.[1];
    if (!load) continue;
    found = true;
    const Codec = await load();
    yield* decodeAll(reader, () => new Codec(), pagesFrom(reader, page));
  }
  if (!found) throw reader.invalid('is an Ogg file with no Vorbis, Opus or FLAC audio in it');
}

export function openOgg(reader: ByteReader): Promise<Recording> {
  return recordingOf(reader, decodeStreams(reader), {});
}
