import { decodePcm, encodePcm } from 'pulsify';

test.each(['s16le', 's24le', 'mulaw', 'alaw'])('%s clips without wrapping, and stores NaN as silence', (encoding) => {
  const samples = decodePcm(encodePcm(Float32Array.of(1, 1.5, Infinity, -1, -1e10, NaN), encoding), encoding);
  expect(Array.from(samples, (value) => Math.round(value * 10) / 10 + 0)).toEqual([1, 1, 1, -1, -1, 0]);
});

test.each([
  ['mulaw', [0x00, 0x80, 0xfe, 0xff], [-32124, 32124, 8, 0]],
  ['alaw', [0x2a, 0xaa, 0x55, 0xd5], [-32256, 32256, -8, 8]],
])("%s has G.711's values, and each code encodes as itself", (encoding, codes, values) => {
  expect(Array.from(decodePcm(Uint8Array.from(codes), encoding), (value) => value * 32768)).toEqual(values);
  // Mu-law has a second zero, 0x7f.
  const all = Uint8Array.from({ length: 256 }, (_, code) => code).filter((code) => code !== 0x7f);
  expect(encodePcm(decodePcm(all, encoding), encoding)).toEqual(all);
});

test('half a sample and an unknown encoding are refused', () => {
  expect(() => decodePcm(new Uint8Array(3), 's16le')).toThrow(/3 bytes/);
  expect(() => decodePcm(new Uint8Array(2), 'int16')).toThrow(/s16le, s24le/);
});
