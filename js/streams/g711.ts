// The two companding laws of ITU-T G.711, between one byte and a 16-bit sample.

const MULAW_BIAS = 132;

export function expandMulaw(byte: number): number {
  const code = ~byte;
  const magnitude = ((((code & 15) << 3) + MULAW_BIAS) << ((code >> 4) & 7)) - MULAW_BIAS;
  return code & 0x80 ? -magnitude : magnitude;
}

export function compressMulaw(sample: number): number {
  const magnitude = Math.min(Math.abs(sample) + MULAW_BIAS, 0x7fff);
  const segment = 24 - Math.clz32(magnitude);
  return ~((sample < 0 ? 0x80 : 0) | (segment << 4) | ((magnitude >> (segment + 3)) & 15)) & 0xff;
}

export function expandAlaw(byte: number): number {
  const code = byte ^ 0x55;
  const segment = (code >> 4) & 7;
  const step = ((code & 15) << 4) + 8;
  const magnitude = segment === 0 ? step : (step + 256) << (segment - 1);
  return code & 0x80 ? magnitude : -magnitude;
}

export function compressAlaw(sample: number): number {
  const magnitude = sample < 0 ? ~sample : sample;
  const segment = Math.max(24 - Math.clz32(magnitude), 0);
  const step = (magnitude >> Math.max(segment + 3, 4)) & 15;
  return ((sample < 0 ? 0 : 0x80) | (segment << 4) | step) ^ 0x55;
}
