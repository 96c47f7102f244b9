import type { PcmEncoding } from '../../streams/pcm.js';

/** What a recording's header says. */
export interface AudioFormat {
  sampleRate: number;
  channels: number;
  /** An encoding that holds these samples with no audible loss. */
  encoding: PcmEncoding;
  /** The samples a channel, where the header has them. */
  frames?: number | undefined;
}

/** A recording whose header has been read. Each block is one array a channel. */
export interface Recording extends AudioFormat {
  blocks: AsyncIterable<Float32Array[]>;
}

/** The encoding that holds integer samples of so many bits. */
export function encodingFor(bits: number): PcmEncoding {
  return bits <= 16 ? 's16le' : bits <= 24 ? 's24le' : 'f32le';
}
