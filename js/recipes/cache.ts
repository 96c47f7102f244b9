// Where downloaded weights are kept between runs: a folder in Node, and the Cache API in browsers.

import { builtin } from '../core/source.js';
import type { WeightFile } from './recipe.js';

/** Either call may fail, on a read-only disk or a full quota, and what `read` returns may have been damaged. */
export interface WeightCache {
  read(file: WeightFile): Promise<Uint8Array | undefined>;
  write(file: WeightFile, bytes: Uint8Array): Promise<void>;
}

function folderCache(node: NonNullable<typeof builtin>): WeightCache {
  const fs = node('node:fs/promises');
  const path = node('node:path');
  const locate = ({ sha256 }: WeightFile): string => {
    const { PULSIFY_WEIGHTS_CACHE, XDG_CACHE_HOME } = process.env;
    if (PULSIFY_WEIGHTS_CACHE) return path.join(PULSIFY_WEIGHTS_CACHE, sha256);
    return path.join(XDG_CACHE_HOME || path.join(node('node:os').homedir(), '.cache'), 'pulsify', 'weights', sha256);
  };
  return {
    read: async (file) => fs.readFile(locate(file)),
    async write(file, bytes) {
      const target = locate(file);
      const temporary = `${target}.${crypto.randomUUID()}`;
      await fs.mkdir(path.dirname(target), { recursive: true });
      try {
        await fs.writeFile(temporary, bytes);
        await fs.rename(temporary, target);
      } finally {
        await fs.rm(temporary, { force: true });
      }
    },
  };
}

const browserCache: WeightCache = {
  async read({ url }) {
    const response = await (await caches.open('pulsify')).match(url);
    return response && new Uint8Array(await response.arrayBuffer());
  },
  async write({ url }, bytes) {
    await (await caches.open('pulsify')).put(url, new Response(bytes as Uint8Array<ArrayBuffer>));
  },
};

export function openCache(): WeightCache {
  return builtin ? folderCache(builtin) : browserCache;
}
