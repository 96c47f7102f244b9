import type { TensorType, TypedArray } from './types.js';

export interface ArrayClass {
  new (source: number | TypedArray): TypedArray;
  new (buffer: ArrayBufferLike, byteOffset?: number, length?: number): TypedArray;
  readonly BYTES_PER_ELEMENT: number;
  readonly name: string;
}

/** An element type: its name, the engine's number for it, and the arrays that hold it. */
export interface Element {
  readonly type: TensorType;
  readonly id: number;
  readonly array: ArrayClass;
  readonly size: number;
}

// In the order of Type, in engine/base/type.h.
const ARRAYS = {
  float32: Float32Array,
  float64: Float64Array,
  float16: Uint16Array,
  bool: Uint8Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
} satisfies Record<TensorType, unknown>;

/** The element types, by the engine's numbers. */
export const ELEMENTS: readonly Element[] = Object.entries(ARRAYS).map(([type, array], id) => ({
  type: type as TensorType,
  id,
  array: array,
  size: array.BYTES_PER_ELEMENT,
}));

const BY_NAME = new Map<unknown, Element>(ELEMENTS.map((element) => [element.type, element]));

/** The element type of that name, if there is one. */
export function elementNamed(type: unknown): Element | undefined {
  return BY_NAME.get(type);
}

/** A description from the engine, with its type by name. It is frozen, since every caller sees the same one. */
export function named<T extends { type: number; dims: unknown }>({
  type,
  ...rest
}: T): Omit<T, 'type'> & { type: TensorType } {
  const result = Object.assign(rest, { type: ELEMENTS[type].type });
  [result, result.dims].forEach(Object.freeze);
  return result;
}

/** The class of a typed array by name, which holds across realms where `instanceof` does not. */
export function classOf(value: unknown): string | undefined {
  return ArrayBuffer.isView(value) ? (value as TypedArray)[Symbol.toStringTag] : undefined;
}

/** `data` as the kind of array that holds `element`, or undefined if it is another kind. */
export function asArrayOf(element: Element, data: unknown): TypedArray | undefined {
  if (data instanceof element.array || classOf(data) === element.array.name) return data as TypedArray;
  if (element.type !== 'float16' || classOf(data) !== 'Float16Array') return undefined;
  const { buffer, byteOffset, length } = data as TypedArray;
  return new Uint16Array(buffer, byteOffset, length);
}
