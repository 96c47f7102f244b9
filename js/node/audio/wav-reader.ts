// Reads RIFF, RIFX and RF64 as a stream. The WAV libraries on npm either want the whole file in memory
// or lack RIFX, RF64 and odd sample widths, and they take a file that is cut short for a whole one.

import { pcmLayout, type PcmEncoding, type SampleLayout } from '../../streams/pcm.js';
import type { ByteReader } from './byte-reader.js';
import { readSamples, type Extent } from './raw.js';
import { encodingFor, type AudioFormat, type Recording } from './format.js';
import { UNKNOWN_SIZE, WavTag } from './wav.js';

interface WavFormat extends AudioFormat {
  layout: SampleLayout;
}

/** No `fmt ` or `ds64` chunk has anything of use past this. */
const MOST_HEADER_BYTES = 40;

const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** Integers of any width. They fill their bytes from the top, and only those of one byte are unsigned. */
function integerLayout(bytes: number, little: boolean): SampleLayout {
  const [top, step] = little ? [bytes - 1, -1] : [0, 1];
  const scale = 2 ** (1 - 8 * bytes);
  return {
    bytes,
    read(view, at, stride, into) {
      for (let i = 0; i < into.length; i++, at += stride) {
        let value = bytes === 1 ? view.getUint8(at) - 128 : view.getInt8(at + top);
        for (let k = 1; k < bytes; k++) value = value * 256 + view.getUint8(at + top + k * step);
        into[i] = value * scale;
      }
    },
  };
}

/**
 * 24 bits in words of 32. An extensible WAV has them at the top, over a byte of zeros, but some writers put them at the
 * bottom. The first samples that are not silence tell which.
 */
function paddedLayout(): SampleLayout {
  const { read } = pcmLayout('s24le');
  let lowest: 0 | 1 | undefined;
  return {
    bytes: 4,
    read(view, at, stride, into) {
      if (lowest === undefined) {
        const words = Array.from(into, (_, i) => view.getInt32(at + i * stride, true));
        const atBottom =
          words.some((word) => word & 0xff) && words.every((word) => word >= -(2 ** 23) && word < 2 ** 24);
        if (words.some(Boolean)) lowest = atBottom ? 0 : 1;
      }
      read(view, at + (lowest ?? 0), stride, into);
    },
  };
}

function floatLayout(bytes: number, little: boolean): SampleLayout {
  return {
    bytes,
    read(view, at, stride, into) {
      for (let i = 0; i < into.length; i++, at += stride) {
        into[i] = bytes === 4 ? view.getFloat32(at, little) : view.getFloat64(at, little);
      }
    },
  };
}

function layoutOf(
  tag: number,
  bytes: number,
  little: boolean,
): { layout: SampleLayout; encoding: PcmEncoding } | undefined {
  const exactly = (encoding: PcmEncoding) => ({ layout: pcmLayout(encoding), encoding });
  if (tag === WavTag.integer && bytes <= 8) {
    const encoding = encodingFor(8 * bytes);
    return little && (bytes === 2 || bytes === 3)
      ? exactly(encoding)
      : { layout: integerLayout(bytes, little), encoding };
  }
  if (tag === WavTag.float && (bytes === 4 || bytes === 8)) {
    return little && bytes === 4 ? exactly('f32le') : { layout: floatLayout(bytes, little), encoding: 'f32le' };
  }
  if (tag === WavTag.mulaw && bytes === 1) return { layout: pcmLayout('mulaw'), encoding: 's16le' };
  if (tag === WavTag.alaw && bytes === 1) return { layout: pcmLayout('alaw'), encoding: 's16le' };
  return undefined;
}

function parseFormat(reader: ByteReader, chunk: DataView, little: boolean): WavFormat {
  const extensible = chunk.byteLength >= 2 && chunk.getUint16(0, little) === WavTag.extensible;
  if (chunk.byteLength < (extensible ? 28 : 16)) throw reader.invalid('is damaged: its format chunk is too short');
  const tag = extensible ? subformatTag(chunk, little) : chunk.getUint16(0, little);
  const channels = chunk.getUint16(2, little);
  const sampleRate = chunk.getUint32(4, little);
  const bytes = chunk.getUint16(12, little) / channels;
  const bits = chunk.getUint16(14, little);

  if (little && tag === WavTag.integer && bytes === 4 && (extensible ? chunk.getUint16(18, true) : bits) === 24) {
    // A plain header stands for ALSA's S24_LE, as arecord writes it, which leaves the top byte unused.
    const layout = extensible ? paddedLayout() : { bytes, read: pcmLayout('s24le').read };
    return { sampleRate, channels, encoding: 's24le', layout };
  }
  const whole = Number.isInteger(bytes) && bytes >= 1 && bits <= 8 * bytes;
  const samples = whole ? layoutOf(tag, bytes, little) : undefined;
  if (samples) return { sampleRate, channels, ...samples };
  throw reader.invalid(
    Object.values<number>(WavTag).includes(tag)
      ? `is damaged: its header gives ${channels} channels of ${bits} bits in frames of ${chunk.getUint16(12, little)} bytes`
      : `is a WAV of compressed samples (format 0x${tag.toString(16)}). Convert it to PCM, as with ffmpeg`,
  );
}

/** The tag is the first field of a GUID. In RIFX, writers swap either its 32 bits or only the first 16. */
function subformatTag(chunk: DataView, little: boolean): number {
  return chunk.getUint16(24, little) || chunk.getUint16(26, little);
}

/** Whether `size` is what a program writes when it cannot seek back: ffmpeg, arecord, LAME, then sox, which rounds to frames. */
function isPlaceholder(size: number, frameBytes: number): boolean {
  return [UNKNOWN_SIZE, 0x80000000, 0x7fffffff, 0x7ffff000, 0x7ffff000 - (0x7ffff000 % frameBytes)].includes(size);
}

/** Reads the header, up to the first sample. */
export async function openWav(reader: ByteReader): Promise<Recording> {
  const start = await reader.read(12, 'its header');
  if (start.toString('latin1', 8) !== 'WAVE') throw reader.invalid('is a RIFF file, but not audio');
  const little = start.toString('latin1', 0, 4) !== 'RIFX';
  let riffSize = viewOf(start).getUint32(4, little);
  let longDataSize: number | undefined;
  let format: WavFormat | undefined;

  for (;;) {
    const head = await reader.read(8, 'its header');
    const id = head.toString('latin1', 0, 4);
    const size = viewOf(head).getUint32(4, little);
    if (id === 'data') {
      if (!format) throw reader.invalid('is damaged: its samples come before their format');
      const { layout, ...rest } = format;
      const frameBytes = layout.bytes * format.channels;
      const dataSize = size === UNKNOWN_SIZE ? (longDataSize ?? size) : size;
      // A size of zero is true only if the header knows of chunks after it.
      const open =
        dataSize === 0
          ? riffSize + 8 <= reader.position || isPlaceholder(riffSize, 1)
          : isPlaceholder(dataSize, frameBytes);
      const extent: Extent = open ? 'padded stream' : dataSize;
      const frames = open ? undefined : Math.floor(dataSize / frameBytes);
      return { ...rest, frames, blocks: readSamples(reader, layout, format.channels, extent) };
    }
    if (!/^[ -~]{4}$/.test(id)) throw reader.invalid(`is damaged: there is no chunk at byte ${reader.position - 8}`);
    const body = viewOf(await reader.read(Math.min(size, MOST_HEADER_BYTES), 'its header'));
    await reader.skip(size - body.byteLength + (size % 2), 'its header');
    if (id === 'fmt ') format = parseFormat(reader, body, little);
    if (id === 'ds64' && size >= 16) {
      riffSize = Number(body.getBigUint64(0, true));
      longDataSize = Number(body.getBigUint64(8, true));
    }
  }
}
