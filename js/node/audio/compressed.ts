// What FLAC, MP3 and Ogg share. Their decoders are made for radio streams and stop without complaint wherever the
// bytes do, so each format's reader walks just enough of its container to tell a whole file from a cut one.

import type { ByteReader } from './byte-reader.js';
import { encodingFor, type AudioFormat, type Recording } from './format.js';

/** What the wasm-audio-decoders packages return. */
export interface Decoded {
  channelData: Float32Array[];
  samplesDecoded: number;
  sampleRate: number;
  bitDepth?: number;
  errors: { message: string }[];
}

export interface Decoder {
  ready: Promise<void>;
  decode(bytes: Uint8Array): Decoded | Promise<Decoded>;
  flush?(): Promise<Decoded>;
  free(): void;
}

/** Decodes `pieces` in turn, and frees the decoder however that ends. */
export async function* decodeAll(
  reader: ByteReader,
  create: () => Decoder,
  pieces: AsyncIterable<Uint8Array>,
): AsyncGenerator<Decoded> {
  const decoder = create();
  await decoder.ready;
  const attempt = async (step: () => Decoded | Promise<Decoded> | undefined) => {
    try {
      const decoded = await step();
      if (decoded?.errors[0]) throw new Error(decoded.errors[0].message);
      return decoded && decoded.samplesDecoded > 0 ? [decoded] : [];
    } catch (error) {
      throw reader.invalid(`is damaged before byte ${reader.position}: ${(error as Error).message}`, error);
    }
  };
  try {
    for await (const piece of pieces) yield* await attempt(() => decoder.decode(piece));
    yield* await attempt(() => decoder.flush?.());
  } finally {
    decoder.free();
  }
}

/** A recording of the decoded blocks. What `known` leaves open is taken from the first of them. */
export async function recordingOf(
  reader: ByteReader,
  decoded: AsyncGenerator<Decoded>,
  known: Partial<AudioFormat>,
): Promise<Recording> {
  const first = await decoded.next();
  if (first.done) throw reader.invalid('has no samples');
  const head = first.value;
  const format: AudioFormat = {
    sampleRate: head.sampleRate,
    channels: head.channelData.length,
    encoding: encodingFor(head.bitDepth ?? 16),
    ...known,
  };

  async function* blocks(): AsyncGenerator<Float32Array[]> {
    if (head.channelData.length < format.channels)
      throw reader.invalid('is damaged: it has fewer channels than its header declares');
    let frames = head.samplesDecoded;
    yield head.channelData.slice(0, format.channels);
    for await (const { sampleRate, channelData, samplesDecoded } of decoded) {
      if (sampleRate !== head.sampleRate || channelData.length !== head.channelData.length) {
        throw reader.invalid('changes its sample rate or its channels part of the way through');
      }
      frames += samplesDecoded;
      yield channelData.slice(0, format.channels);
    }
    if (frames < (format.frames ?? 0)) {
      throw reader.invalid(
        `is cut short or damaged: it has ${frames} of the ${format.frames ?? 0} samples that its header declares`,
      );
    }
  }
  return { ...format, blocks: blocks() };
}
