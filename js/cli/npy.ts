import { parse } from 'npyjs';
import { PulsifyError } from '../core/errors.js';
import { readSource } from '../core/source.js';
import type { Tensor, TensorType, TypedArray } from '../core/types.js';
import { product } from '../node/numbers.js';
import { tensorOf } from './tensors.js';

/** Column-major values in row-major order. NumPy saves a transposed array that way. */
function fromFortranOrder<T>(values: ArrayLike<T>, dims: number[]): T[] {
  const strides = dims.map((_, axis) => product(dims.slice(0, axis)));
  return Array.from({ length: values.length }, (_, index) => {
    let offset = 0;
    for (let axis = dims.length - 1; axis >= 0; index = Math.floor(index / dims[axis--])) {
      offset += (index % dims[axis]) * strides[axis];
    }
    return values[offset];
  });
}

/** Reads a .npy as a tensor of `type`, whatever type of real number the file has. */
export async function readNpy(path: string, type: TensorType): Promise<Tensor> {
  const bytes = await readSource(path, {});
  try {
    const { data, shape, dtype, fortranOrder } = parse(new Uint8Array(bytes).buffer);
    if (!/^[biuf]/.test(dtype)) throw new Error(`its values are ${dtype}, not real numbers`);
    const values = data as TypedArray;
    if (values.length !== product(shape))
      throw new Error(`it has ${values.length} values for the shape [${shape.join(', ')}]`);
    return tensorOf(type, shape, fortranOrder ? fromFortranOrder<number | bigint>(values, shape) : values);
  } catch (cause) {
    throw new PulsifyError('INVALID_INPUT', `Cannot read ${path} as an array: ${(cause as Error).message}.`, { cause });
  }
}
