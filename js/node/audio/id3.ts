import type { ByteReader } from './byte-reader.js';

/** Passes over the ID3v2 tags that come next, if any. Taggers put them before FLAC as well as MP3. */
export async function skipId3(reader: ByteReader): Promise<void> {
  while ((await reader.peek(3)).toString('latin1') === 'ID3') {
    const head = await reader.read(10, 'a tag');
    const size = head.subarray(6).reduce((sum, sevenBits) => sum * 128 + sevenBits, 0);
    const footer = head.readUInt8(5) & 0x10 ? 10 : 0;
    await reader.skip(size + footer, 'a tag');
  }
}
