import { PcmDecoder, type SampleLayout } from '../../streams/pcm.js';
import type { ByteReader } from './byte-reader.js';

/** Where samples end: after a number of bytes, with the stream, or with the stream but for RIFF's padding to an even length. */
export type Extent = number | 'stream' | 'padded stream';

/** A caller's stream may hand over a whole file at once; blocks stay small all the same. */
const MOST_BLOCK_BYTES = 1 << 18;

/** Decodes interleaved samples, and fails if they stop early or inside a frame. */
export async function* readSamples(
  reader: ByteReader,
  layout: SampleLayout,
  channels: number,
  extent: Extent,
): AsyncGenerator<Float32Array[]> {
  const decoder = new PcmDecoder(layout, channels);
  const declared = typeof extent === 'number' ? extent : Infinity;
  let size = 0;
  while (size < declared) {
    const bytes = await reader.next(Math.min(declared - size, MOST_BLOCK_BYTES));
    if (!bytes) break;
    size += bytes.length;
    yield decoder.decode(bytes);
  }
  if (typeof extent === 'number') {
    if (size < extent)
      throw reader.cutShort(`it has ${size} of the ${extent} bytes of samples that its header declares`);
    return;
  }
  const { rest } = decoder;
  const padding = extent === 'padded stream' && size % 2 === 0 && rest.length === 1 && rest[0] === 0;
  if (rest.length > 0 && !padding) throw reader.cutShort('it ends inside a sample');
}
