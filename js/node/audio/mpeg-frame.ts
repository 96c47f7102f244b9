// The four bytes that start a frame of MPEG audio, layer II or III (ISO/IEC 11172-3 and 13818-3).

export interface MpegFrame {
  bytes: number;
  channels: number;
}

const kilobits = {
  layer2: [0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384],
  layer3: [0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320],
  lowRates: [0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160],
};
const sampleRates = [44100, 48000, 32000];
/** By the version field: MPEG 2.5, reserved, 2 and 1. */
const rateDivisors = [4, 0, 2, 1];

/** The frame that starts at `offset`, if one does. */
export function mpegFrameAt(bytes: Buffer, offset = 0): MpegFrame | undefined {
  if (bytes.length < offset + 4) return undefined;
  const header = bytes.readUInt32BE(offset);
  const field = (shift: number, bits: number) => (header >>> shift) & ((1 << bits) - 1);
  const layer = 4 - field(17, 2);
  const divisor = rateDivisors[field(19, 2)];
  const bitRate = kilobits[divisor !== 1 ? 'lowRates' : layer === 2 ? 'layer2' : 'layer3'][field(12, 4)];
  const sampleRate = sampleRates[field(10, 2)];
  if (field(21, 11) !== 0x7ff || (layer !== 2 && layer !== 3) || !divisor || !bitRate || !sampleRate) return undefined;
  const samples = layer === 3 && divisor !== 1 ? 576 : 1152;
  return {
    bytes: Math.floor((samples * 125 * bitRate * divisor) / sampleRate) + field(9, 1),
    channels: field(6, 2) === 3 ? 1 : 2,
  };
}

/** How many bytes `findMpegFrames` needs to see. */
export const MPEG_SEARCH_BYTES = 16384;

/**
 * Where three frames in a row start, or one that starts the bytes and leaves no room for the next header.
 * One header alone proves nothing: it turns up by chance in any binary file.
 */
export function findMpegFrames(bytes: Buffer): number | undefined {
  for (let start = bytes.indexOf(0xff); start >= 0; start = bytes.indexOf(0xff, start + 1)) {
    let end = start;
    let count = 0;
    for (let frame; count < 3 && (frame = mpegFrameAt(bytes, end)); count++) end += frame.bytes;
    if (count === 3 || (start === 0 && count > 0 && end + 4 > bytes.length)) return start;
  }
  return undefined;
}
