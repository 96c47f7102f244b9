// Making and cutting the tensors that `verify` and `bench` feed to a model.

import { elementNamed } from '../core/elements.js';
import type { StreamInput, Tensor, Tensors, TensorType } from '../core/types.js';
import { product } from '../node/numbers.js';

function zeros(type: TensorType, dims: readonly number[]): Tensor {
  return { type, dims, data: new (elementNamed(type)!.array)(product(dims)) };
}

export function tensorOf(type: TensorType, dims: readonly number[], values: ArrayLike<number | bigint>): Tensor {
  const { data } = zeros(type, dims);
  const wide = type === 'int64' || type === 'uint64';
  for (let i = 0; i < values.length; i++) data[i] = wide ? BigInt(values[i]) : Number(values[i]);
  return { type, dims, data };
}

/** The same numbers from 0 to 1 in every run (Lehmer's generator, with Park and Miller's constants). */
export function seededRandom(): () => number {
  let state = 20_250_101;
  return () => (state = (state * 48_271) % 0x7fffffff) / 0x7fffffff;
}

/** `frames` frames of noise for each input. Integers are 0 or 1, which any table can look up. */
export function randomInputs(inputs: readonly StreamInput[], frames: number, random: () => number): Tensors {
  const noise = ({ type, dims, axis }: StreamInput) => {
    const sizes = dims.with(axis, frames);
    const next = type === 'float32' || type === 'float64' ? () => random() - 0.5 : () => Math.round(random());
    return tensorOf(type, sizes, Float64Array.from({ length: product(sizes) }, next));
  };
  return Object.fromEntries(inputs.map((input) => [input.name, noise(input)]));
}

/** Copies `count` frames along `axis`, from frame `start` of one tensor to frame `at` of another. */
function copyFrames(from: Tensor, start: number, count: number, to: Tensor, at: number, axis: number): void {
  const inner = product(from.dims.slice(axis + 1));
  for (let row = 0; row < product(from.dims.slice(0, axis)); row++) {
    const offset = (row * from.dims[axis] + start) * inner;
    to.data.set(from.data.subarray(offset, offset + count * inner) as never, (row * to.dims[axis] + at) * inner);
  }
}

const withFrames = ({ type, dims }: Tensor, axis: number, count: number) => zeros(type, dims.with(axis, count));

export function sliceFrames(tensor: Tensor, axis: number, start: number, count: number): Tensor {
  const slice = withFrames(tensor, axis, count);
  copyFrames(tensor, start, count, slice, 0, axis);
  return slice;
}

export function joinFrames(parts: Tensor[], axis: number): Tensor {
  const whole = withFrames(
    parts[0],
    axis,
    parts.reduce((sum, { dims }) => sum + dims[axis], 0),
  );
  let at = 0;
  for (const part of parts) {
    copyFrames(part, 0, part.dims[axis], whole, at, axis);
    at += part.dims[axis];
  }
  return whole;
}
