import { MPEGDecoder } from 'mpg123-decoder';
import type { ByteReader } from './byte-reader.js';
import { decodeAll, recordingOf } from './compressed.js';
import { skipId3 } from './id3.js';
import { findMpegFrames, MPEG_SEARCH_BYTES, mpegFrameAt } from './mpeg-frame.js';
import type { Recording } from './format.js';

const FRAMES_A_PIECE = 32;

/** What an encoder's Xing or Info tag, which fills the first frame, says of the stream. */
function declaredBy(first: Buffer): { frames: number; bytes: number } | undefined {
  const at = first.toString('latin1', 0, 44).search(/Xing|Info/);
  if (at < 0 || first.length < at + 16 || (first.readUInt32BE(at + 4) & 3) !== 3) return undefined;
  return { frames: first.readUInt32BE(at + 8), bytes: first.readUInt32BE(at + 12) };
}

/** Passes over tags and other bytes that are no audio. Returns the size of the next frame, or nothing at the end. */
async function seekFrame(reader: ByteReader): Promise<number | undefined> {
  for (;;) {
    const head = await reader.peek(4);
    const frame = mpegFrameAt(head);
    if (frame) return frame.bytes;
    if (head.length < 4 && head[0] === 0xff) throw reader.cutShort('it ends inside a frame');
    await skipId3(reader);
    const ahead = await reader.peek(MPEG_SEARCH_BYTES);
    const start = findMpegFrames(ahead);
    if (start === undefined && ahead.length < MPEG_SEARCH_BYTES) return undefined;
    await reader.skip(start ?? MPEG_SEARCH_BYTES / 2, 'a tag');
  }
}

async function* pieces(reader: ByteReader): AsyncGenerator<Uint8Array> {
  let frames: Buffer[] = [];
  let count = 0;
  let declared;
  const start = reader.position;
  for (let bytes; (bytes = await seekFrame(reader)); count++) {
    const frame = await reader.read(bytes, 'a frame');
    if (count === 0) declared = declaredBy(frame);
    if (frames.push(frame) < FRAMES_A_PIECE) continue;
    yield Buffer.concat(frames);
    frames = [];
  }
  // Some encoders count the tag's own frame, so it takes the count of bytes to show that just one frame is missing.
  if (declared && count < declared.frames + Number(reader.position - start < declared.bytes)) {
    throw reader.invalid(
      `is cut short or damaged: it has ${count - 1} of the ${declared.frames} frames that its header declares`,
    );
  }
  yield Buffer.concat(frames);
}

/** `reader` is at the first frame. */
export async function openMp3(reader: ByteReader): Promise<Recording> {
  // The decoder gives two channels whatever the file has.
  const channels = mpegFrameAt(await reader.peek(4))?.channels ?? 2;
  return recordingOf(
    reader,
    decodeAll(reader, () => new MPEGDecoder(), pieces(reader)),
    { channels },
  );
}
