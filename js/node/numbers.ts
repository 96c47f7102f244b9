import { float16ToFloat32 } from 'npyjs';
import type { Tensor } from '../core/types.js';

/** A tensor's values as plain numbers, whatever its type. */
export function numbersOf({ type, data }: Tensor): ArrayLike<number> {
  if (data instanceof BigInt64Array || data instanceof BigUint64Array) return Array.from(data, Number);
  return type === 'float16' ? Array.from(data, float16ToFloat32) : data;
}

export function product(dims: readonly number[]): number {
  return dims.reduce((size, dim) => size * dim, 1);
}

/** The values of each frame along `axis`, in row-major order. */
export function framesOf(tensor: Tensor, axis: number): number[][] {
  const values = numbersOf(tensor);
  const count = tensor.dims[axis];
  const inner = product(tensor.dims.slice(axis + 1));
  const frames = Array.from({ length: count }, (): number[] => []);
  for (let i = 0; i < values.length; i++) frames[Math.floor(i / inner) % count].push(values[i]);
  return frames;
}
