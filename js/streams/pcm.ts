// Interleaved sample bytes to and from one Float32Array a channel.

import { invalid } from '../core/arguments.js';
import { PulsifyError } from '../core/errors.js';
import { compressAlaw, compressMulaw, expandAlaw, expandMulaw } from './g711.js';

/** Reads one channel: a sample every `stride` bytes from `offset`, until `into` is full. */
export type ChannelReader = (view: DataView, offset: number, stride: number, into: Float32Array) => void;
type ChannelWriter = (view: DataView, offset: number, stride: number, from: Float32Array) => void;

/** How one sample is stored. */
export interface SampleLayout {
  bytes: number;
  read: ChannelReader;
}

/** Rounds to a signed integer whose full scale is `scale`. It clips, and NaN is stored as silence. */
function quantise(value: number, scale: number): number {
  return Math.floor(Math.min(Math.max(value * scale + 0.5, -scale), scale - 1)) | 0;
}

// Each encoding has loops of its own, because V8 does not inline a call that several of them share.
const codecs = {
  s16le: {
    bytes: 2,
    read(view, at, stride, into) {
      for (let i = 0; i < into.length; i++, at += stride) into[i] = view.getInt16(at, true) / 0x8000;
    },
    write(view, at, stride, from) {
      for (let i = 0; i < from.length; i++, at += stride) view.setInt16(at, quantise(from[i], 0x8000), true);
    },
  },
  s24le: {
    bytes: 3,
    read(view, at, stride, into) {
      for (let i = 0; i < into.length; i++, at += stride) {
        into[i] = ((view.getInt16(at + 1, true) << 8) | view.getUint8(at)) / 0x800000;
      }
    },
    write(view, at, stride, from) {
      for (let i = 0; i < from.length; i++, at += stride) {
        const sample = quantise(from[i], 0x800000);
        view.setUint8(at, sample);
        view.setInt16(at + 1, sample >> 8, true);
      }
    },
  },
  f32le: {
    bytes: 4,
    read(view, at, stride, into) {
      for (let i = 0; i < into.length; i++, at += stride) into[i] = view.getFloat32(at, true);
    },
    write(view, at, stride, from) {
      for (let i = 0; i < from.length; i++, at += stride) view.setFloat32(at, from[i], true);
    },
  },
  mulaw: companded(expandMulaw, compressMulaw),
  alaw: companded(expandAlaw, compressAlaw),
} satisfies Record<string, SampleLayout & { write: ChannelWriter }>;

function companded(
  expand: (byte: number) => number,
  compress: (sample: number) => number,
): SampleLayout & { write: ChannelWriter } {
  const values = Float32Array.from({ length: 256 }, (_, byte) => expand(byte) / 0x8000);
  return {
    bytes: 1,
    read(view, at, stride, into) {
      for (let i = 0; i < into.length; i++, at += stride) into[i] = values[view.getUint8(at)]!;
    },
    write(view, at, stride, from) {
      for (let i = 0; i < from.length; i++, at += stride) view.setUint8(at, compress(quantise(from[i], 0x8000)));
    },
  };
}

/** A way to store samples as bytes, by the name that ffmpeg gives it. */
export type PcmEncoding = keyof typeof codecs;

export const pcmEncodings = Object.keys(codecs) as PcmEncoding[];

export function pcmLayout(encoding: PcmEncoding): SampleLayout & { write: ChannelWriter } {
  if (!pcmEncodings.includes(encoding)) {
    throw invalid(`'${encoding}' is no sample encoding. Use one of ${pcmEncodings.join(', ')}.`);
  }
  return codecs[encoding];
}

/**
 * Calls a loop so that V8's middle tier does not inline it. There it would run six times as slowly, until its caller
 * too had been called some thousand times.
 */
function convert(loop: ChannelReader | ChannelWriter, ...parameters: Parameters<ChannelReader>): void {
  Reflect.apply(loop, undefined, parameters);
}

/** Encodes mono samples, or interleaves channels of one length. Integer encodings clip at full scale. */
export function encodePcm(audio: Float32Array | readonly Float32Array[], encoding: PcmEncoding): Uint8Array {
  const channels = audio instanceof Float32Array ? [audio] : audio;
  const { bytes, write } = pcmLayout(encoding);
  const stride = bytes * channels.length;
  const view = new DataView(new ArrayBuffer(stride * (channels[0]?.length ?? 0)));
  channels.forEach((channel, index) => {
    convert(write, view, index * bytes, stride, channel);
  });
  return new Uint8Array(view.buffer);
}

/** Decodes a byte stream that may be cut anywhere, even inside a sample. */
export class PcmDecoder {
  readonly #layout: SampleLayout;
  readonly #channels: number;
  readonly #multiple: number;
  #rest: Uint8Array = new Uint8Array(0);

  /** Frames come out in multiples of `multiple`. */
  constructor(layout: SampleLayout, channels: number, multiple = 1) {
    this.#multiple = multiple;
    this.#layout = layout;
    this.#channels = channels;
  }

  /** The bytes of the incomplete frame that the stream so far ends in. */
  get rest(): Uint8Array {
    return this.#rest;
  }

  /** The frames that `chunk` completes, one array a channel. */
  decode(chunk: Uint8Array): Float32Array[] {
    let bytes = chunk;
    if (this.#rest.length > 0) {
      bytes = new Uint8Array(this.#rest.length + chunk.length);
      bytes.set(this.#rest);
      bytes.set(chunk, this.#rest.length);
    }
    const stride = this.#layout.bytes * this.#channels;
    const frames = Math.floor(bytes.length / (stride * this.#multiple)) * this.#multiple;
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.#rest = new Uint8Array(bytes.subarray(frames * stride));
    return Array.from({ length: this.#channels }, (_, index) => {
      const channel = new Float32Array(frames);
      convert(this.#layout.read, view, index * this.#layout.bytes, stride, channel);
      return channel;
    });
  }
}

/** Decodes a message of whole mono samples. For bytes that may be cut inside a sample, use a stream. */
export function decodePcm(bytes: Uint8Array, encoding: PcmEncoding): Float32Array {
  const { bytes: size, read } = pcmLayout(encoding);
  if (bytes.length % size !== 0) {
    throw new PulsifyError('INVALID_AUDIO', `${bytes.length} bytes are no whole number of ${encoding} samples.`);
  }
  const samples = new Float32Array(bytes.length / size);
  convert(read, new DataView(bytes.buffer, bytes.byteOffset, bytes.length), 0, size, samples);
  return samples;
}
