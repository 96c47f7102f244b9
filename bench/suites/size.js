import { readdirSync, readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';

export const title = 'The binaries, gzipped. A user downloads one';

const gzipped = (url) => gzipSync(readFileSync(url), { level: 9 }).length / 1000;

export function* rows() {
  const peer = gzipped(new URL(import.meta.resolve('onnxruntime-web/ort-wasm-simd-threaded.wasm')));
  const folder = new URL('core/wasm/', import.meta.resolve('pulsify'));
  for (const name of readdirSync(folder).filter((file) => file.endsWith('.wasm'))) {
    yield { name, unit: 'KB', ours: gzipped(new URL(name, folder)), peer };
  }
}
