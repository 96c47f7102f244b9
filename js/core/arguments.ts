// Checks the form of what callers pass. Whether it fits the model is for the engine to say.
import type { RawOptions, RawTensor } from './bindings.js';
import { asArrayOf, classOf, elementNamed, type Element } from './elements.js';
import { PulsifyError } from './errors.js';
import type { PulsifyOptions, StepwiseOptions, Tensor, TypedArray } from './types.js';

export function invalid(message: string): PulsifyError {
  return new PulsifyError('INVALID_INPUT', message);
}

/** A value as a message shows it. */
export function shown(value: unknown): string {
  if (typeof value === 'string') return `'${value}'`;
  if (Array.isArray(value)) return value.length > 16 ? 'an array' : `[${value.map(shown).join(', ')}]`;
  if (typeof value === 'function') return 'a function';
  if (typeof value === 'object' && value !== null) return classOf(value) ? `a ${classOf(value)}` : 'an object';
  return String(value);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !ArrayBuffer.isView(value);
}

export function isInteger(value: unknown, least: number): value is number {
  return Number.isInteger(value) && (value as number) >= least && (value as number) < 2 ** 31;
}

/** The error for a name that is none of `ports`. */
export function unknownName(kind: string, name: unknown, ports: readonly { name: string }[]): PulsifyError {
  const names = ports.map((port) => shown(port.name)).join(', ') || 'none';
  return invalid(`The model has no ${kind} named ${shown(name)}. It has: ${names}.`);
}

/** Throws unless `tensors` is an object with no name but those of `ports`. */
export function checkNames(kind: string, tensors: unknown, ports: readonly { name: string }[]): void {
  if (!isRecord(tensors)) throw invalid(`The ${kind}s must be an object of tensors by name, not ${shown(tensors)}.`);
  let count = 0;
  // Names mostly come in the model's order, which spares the search.
  for (const name in tensors) {
    if (ports[count++]?.name !== name && indexOf(ports, name) < 0) throw unknownName(kind, name, ports);
  }
}

export function indexOf(ports: readonly { name: string }[], name: unknown): number {
  for (let i = 0; i < ports.length; i++) if (ports[i].name === name) return i;
  return -1;
}

/** The element type of something that should be a tensor. */
export function elementOf(name: string, tensor: Tensor | undefined): Element {
  if (tensor === undefined) throw invalid(`The input '${name}' is missing.`);
  if (!isRecord(tensor) || !Array.isArray(tensor.dims)) {
    throw invalid(`'${name}' must be a tensor, { type, dims, data }, not ${shown(tensor)}.`);
  }
  const element = elementNamed(tensor.type);
  if (!element)
    throw invalid(`'${name}' has the type ${shown(tensor.type)}, which is not an element type, such as 'float32'.`);
  return element;
}

/** A tensor's data, once it is known to agree with the type and the dims. */
export function dataOf(name: string, tensor: Tensor, element: Element): TypedArray {
  const { dims } = tensor;
  const data = asArrayOf(element, tensor.data);
  if (!data)
    throw invalid(
      `'${name}' is ${element.type}, so its data must be a ${element.array.name}, not ${shown(tensor.data)}.`,
    );
  let length = 1;
  for (let i = 0; i < dims.length; i++) {
    if (!isInteger(dims[i], 0)) throw invalid(`'${name}' has the dims ${shown(dims)}, which are not all sizes.`);
    length *= dims[i];
  }
  if (data.length !== length) {
    throw invalid(
      `'${name}' has the dims ${shown(dims)}, which need ${length} values, but its data has ${data.length}.`,
    );
  }
  return data;
}

function rawTensor(value: unknown, name: string): RawTensor {
  let tensor = value as Tensor;
  if (typeof value === 'bigint') tensor = { type: 'int64', dims: [], data: BigInt64Array.of(value) };
  if (typeof value === 'number' || typeof value === 'boolean')
    tensor = { type: 'float64', dims: [], data: Float64Array.of(+value) };
  const element = elementOf(name, tensor);
  const data = dataOf(name, tensor, element);
  const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  return { type: element.id, dims: tensor.dims, bytes: element.type === 'bool' ? bytes.map(Math.sign) : bytes };
}

function wrongOption(option: string, expected: string, value: unknown): PulsifyError {
  return invalid(`The option ${option} must be ${expected}, not ${shown(value)}.`);
}

/** An option that lists names. */
export function namesIn(option: string, names: unknown): string[] | undefined {
  if (names === undefined) return undefined;
  if (Array.isArray(names) && [...(names as unknown[])].every((name) => typeof name === 'string'))
    return names as string[];
  throw wrongOption(option, 'an array of names', names);
}

function entriesIn(option: string, record: unknown = {}): [string, unknown][] {
  if (!isRecord(record) || Symbol.iterator in record) throw wrongOption(option, 'a plain object', record);
  return Object.entries(record);
}

function entriesOf<T>(
  option: string,
  record: unknown,
  expected: string,
  fits: (value: unknown) => boolean,
): [string, T][] {
  const entries = entriesIn(option, record);
  for (const [name, value] of entries) if (!fits(value)) throw wrongOption(`${option}.${name}`, expected, value);
  return entries as [string, T][];
}

/** The options of `pulsify` or `stepwise`, as the engine takes them. */
export function rawOptions(options: PulsifyOptions & StepwiseOptions): RawOptions {
  if (!isRecord(options)) throw invalid(`The options must be an object, not ${shown(options)}.`);
  const { dims, constants, controls, axis, state, outputs, pulse } = options;
  if (pulse !== undefined && !isInteger(pulse, 1))
    throw wrongOption('pulse', 'a positive whole number of frames', pulse);
  const isDims = (value: unknown) =>
    Array.isArray(value) && [...(value as unknown[])].every((dim) => isInteger(dim, -1));
  return {
    dims: entriesOf('dims', dims, 'an array of sizes, with -1 for time', isDims),
    constants: entriesIn('constants', constants).map(([name, value]) => [name, rawTensor(value, name)]),
    controls: entriesIn('controls', controls).map(([name, value]) => [name, rawTensor(value, name)]),
    axis: entriesOf('axis', axis, 'the number of an axis', (value) => isInteger(value, -(2 ** 31))),
    state:
      state === undefined
        ? undefined
        : entriesOf('state', state, "an output's name", (value) => typeof value === 'string'),
    outputs: namesIn('outputs', outputs),
    pulse: pulse ?? 0,
  };
}
