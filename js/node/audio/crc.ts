/** The running checksum after `bytes`, given the one before them. */
type Crc = (bytes: Uint8Array, before?: number) => number;

/** A CRC that takes the highest bit first, starts at zero and inverts nothing. `polynomial` is aligned to the top of 32 bits. */
function crcOf(polynomial: number): Crc {
  const steps = Int32Array.from({ length: 256 }, (_, byte) => {
    let crc = byte << 24;
    for (let bit = 0; bit < 8; bit++) crc = crc < 0 ? (crc << 1) ^ polynomial : crc << 1;
    return crc;
  });
  return (bytes, crc = 0) => {
    for (let i = 0; i < bytes.length; i++) crc = (crc << 8) ^ steps[(crc >>> 24) ^ bytes[i]];
    return crc;
  };
}

export const flacCrc = crcOf(0x8005 << 16);
export const oggCrc = crcOf(0x04c11db7);
