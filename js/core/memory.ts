import type { Bindings } from './bindings.js';
import { ELEMENTS, type Element } from './elements.js';
import type { Tensor, TypedArray } from './types.js';

/** Any typed array, to the compiler: elements only ever move between two arrays of one kind. */
type Elements = Float32Array;

const FLOAT64 = ELEMENTS[1];
const MOST_WINDOWS = 256;
const HEADER_DIMS = 32;

/** Copies elements in and out of the engine's memory. Growing it detaches every view, so each is checked before use. */
export class Memory {
  readonly #bindings: Bindings;
  readonly #header: number;
  #views: TypedArray[] = [];
  readonly #windows = new Map<number, TypedArray>();

  constructor(bindings: Bindings) {
    this.#bindings = bindings;
    this.#header = bindings.headerAddress() / FLOAT64.size;
    this.#renew();
  }

  store(element: Element, address: number, data: TypedArray): void {
    const view = this.#view(element);
    const start = address / element.size;
    if (element.type !== 'bool') view.set(data as Elements, start);
    else for (let i = 0; i < data.length; i++) view[start + i] = data[i] ? 1 : 0;
  }

  fill(element: Element, address: number, length: number, value: number | bigint): void {
    const start = address / element.size;
    this.#view(element).fill(value as number, start, start + length);
  }

  /** A new array with a buffer of its own. */
  load(element: Element, address: number, length: number): TypedArray {
    const start = address / element.size;
    return this.#view(element).slice(start, start + length);
  }

  /** Copies into the start of an array. Once an address and a length have been seen, this allocates nothing. */
  loadInto(element: Element, address: number, length: number, into: TypedArray): void {
    const key = length * ELEMENTS.length + element.id;
    let window = this.#windows.get(key);
    if (window?.byteOffset !== address) {
      if (this.#windows.size >= MOST_WINDOWS) this.#windows.clear();
      window = new element.array(this.#bindings.HEAPU8.buffer, address, length);
      this.#windows.set(key, window);
    }
    (into as Elements).set(window as Elements);
  }

  /** Describes a tensor for the next call. Of too many dims, the engine needs only the count to refuse them. */
  writeHeader(element: Element, dims: readonly number[]): void {
    const words = this.#view(FLOAT64);
    words[this.#header] = element.id;
    words[this.#header + 1] = dims.length;
    for (let i = 0; i < Math.min(dims.length, HEADER_DIMS); i++) words[this.#header + 2 + i] = dims[i];
  }

  /** The tensor that the last call described. */
  loadTensor(address: number): Tensor {
    const words = this.#view(FLOAT64);
    const element = ELEMENTS[words[this.#header]];
    const dims: number[] = [];
    let length = 1;
    for (let i = 0; i < words[this.#header + 1]; i++) {
      dims.push(Math.trunc(words[this.#header + 2 + i]));
      length *= dims[i];
    }
    return { type: element.type, dims, data: this.load(element, address, length) };
  }

  #view(element: Element): Elements {
    if (this.#views[0].length === 0) this.#renew();
    return this.#views[element.id] as Elements;
  }

  #renew(): void {
    const { buffer } = this.#bindings.HEAPU8;
    this.#views = ELEMENTS.map(({ array }) => new array(buffer));
  }
}
