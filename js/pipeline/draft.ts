// The graph of a pipeline while it is being built: names for wires, and JavaScript values as constants and attributes.

import { PulsifyError } from '../core/errors.js';
import type { Tensor, ValueInfo } from '../core/types.js';
import { DATA_TYPES, type Attribute, type Graph } from './onnx.js';

/** A tensor that a pipeline will compute. It has no values while the pipeline is being built. */
export class Wire {
  constructor(readonly name: string) {}
}

/**
 * A wire, or a constant. A number is a float32 scalar and a Float32Array a float32 vector. A bigint is an int64
 * scalar, and an array of numbers an int64 vector, as shapes, axes and pads are.
 */
export type Operand = Wire | Tensor | number | bigint | Float32Array | readonly number[];

/** An operator's attribute. A boolean is 0 or 1. */
export type AttributeValue =
  number | boolean | string | Uint8Array | Float32Array | Tensor | readonly number[] | readonly (string | Uint8Array)[];

/** Attributes by name. One that is `undefined` is left out. */
export type Attributes = Record<string, AttributeValue | undefined>;

/** JavaScript cannot tell 1.0 from 1, so the attributes that hold floats are known by name: ONNX's, then the stages'. */
const FLOAT_ATTRIBUTES = new Set(
  `activation_alpha activation_beta alpha beta bias clip cubic_coeff_a epsilon extrapolation_value gamma high lambd low
   mean momentum scale seed softcap spatial_scale value_float value_floats weights
   decay fMax fMin frameLength frameShift highFreq lowFreq power preemphasis`.split(/\s+/),
);

/** A mistake in how a pipeline is described. */
export function mistake(message: string): PulsifyError {
  return new PulsifyError('INVALID_INPUT', message);
}

export class Draft {
  readonly #graph: Graph = { inputs: [], constants: new Map(), nodes: [], outputs: [] };
  readonly #wires = new Set<Wire>();

  input(info: ValueInfo): Wire {
    const { name, type, dims } = info;
    if (!name || this.#isInput(name)) throw mistake(`Each input of a pipeline needs its own name, but got '${name}'.`);
    if (!Object.hasOwn(DATA_TYPES, type)) throw mistake(`Input '${name}' has the unknown type '${type}'.`);
    if (dims.some((dim) => typeof dim === 'number' && !(Number.isInteger(dim) && dim >= 0))) {
      throw mistake(`Input '${name}' has dims [${dims.join(', ')}]. Give each a size, or a name if it is open.`);
    }
    this.#graph.inputs.push(info);
    return this.#wire(name);
  }

  /** Adds a node with `count` outputs. An `undefined` operand is an optional input left out. */
  node(
    domain: string,
    op: string,
    operands: readonly (Operand | undefined)[],
    attributes: Attributes,
    count = 1,
  ): Wire[] {
    const name = `${op}#${this.#graph.nodes.length}`;
    const inputs = operands.map((operand, index) =>
      operand === undefined ? '' : this.#nameOf(operand, `input ${index} of ${op}`),
    );
    const outputs = Array.from({ length: count }, (_, index) => `${name}:${index}`);
    const typed = new Map<string, Attribute>();
    for (const [key, value] of Object.entries(attributes)) {
      if (value !== undefined) typed.set(key, toAttribute(op, key, value));
    }
    this.#graph.nodes.push({ name, domain, op, inputs, outputs, attributes: typed });
    return outputs.map((output) => this.#wire(output));
  }

  /** Names the outputs, and returns the finished graph. */
  finish(outputs: Record<string, Wire>): Graph {
    const entries = outputs instanceof Wire ? [] : Object.entries(outputs ?? {});
    if (entries.length === 0) throw mistake('A pipeline must return its outputs by name, as in `return { speech }`.');
    for (const [name, wire] of entries) {
      if (this.#isInput(name)) throw mistake(`'${name}' names an input, so the output needs another name.`);
      const inputs = [this.#nameOf(wire, `output '${name}'`)];
      this.#graph.nodes.push({ name, domain: '', op: 'Identity', inputs, outputs: [name], attributes: new Map() });
      this.#graph.outputs.push(name);
    }
    return this.#graph;
  }

  #isInput(name: string): boolean {
    return this.#graph.inputs.some((input) => input.name === name);
  }

  #wire(name: string): Wire {
    const wire = new Wire(name);
    this.#wires.add(wire);
    return wire;
  }

  #nameOf(operand: Operand, role: string): string {
    if (operand instanceof Wire) {
      if (!this.#wires.has(operand)) throw mistake(`The wire given as ${role} belongs to another pipeline.`);
      return operand.name;
    }
    const name = `constant#${this.#graph.constants.size}`;
    this.#graph.constants.set(name, toConstant(operand, role));
    return name;
  }
}

function isTensor(value: unknown): value is Tensor {
  const { type, dims, data } = (value ?? {}) as Partial<Tensor>;
  return Object.hasOwn(DATA_TYPES, type ?? '') && Array.isArray(dims) && ArrayBuffer.isView(data);
}

function toConstant(value: Exclude<Operand, Wire>, role: string): Tensor {
  if (typeof value === 'number') return { type: 'float32', dims: [], data: Float32Array.of(value) };
  if (typeof value === 'bigint') return { type: 'int64', dims: [], data: BigInt64Array.of(value) };
  if (value instanceof Float32Array) return { type: 'float32', dims: [value.length], data: value.slice() };
  if (isTensor(value)) return { type: value.type, dims: value.dims, data: value.data.slice() };
  if (!Array.isArray(value)) throw mistake(`The value given as ${role} is neither a wire nor a constant.`);
  if (!value.every(Number.isSafeInteger)) {
    throw mistake(`The array given as ${role} must hold whole numbers. For floats, give a Float32Array.`);
  }
  return { type: 'int64', dims: [value.length], data: BigInt64Array.from(value, BigInt) };
}

function toAttribute(op: string, name: string, value: AttributeValue): Attribute {
  if (typeof value === 'boolean') return { type: 'INT', value: Number(value) };
  if (typeof value === 'string' || value instanceof Uint8Array) return { type: 'STRING', value };
  if (value instanceof Float32Array) return { type: 'FLOATS', value: [...value] };
  if (isTensor(value)) return { type: 'TENSOR', value };

  const items: unknown[] = [value].flat();
  if (items.length > 0 && items.every((item) => typeof item === 'string' || item instanceof Uint8Array)) {
    return { type: 'STRINGS', value: items };
  }
  const float = FLOAT_ATTRIBUTES.has(name) && op !== 'Dropout'; // whose seed is the one integer among them
  if (!items.every(float ? (item) => typeof item === 'number' && !Number.isNaN(item) : Number.isSafeInteger)) {
    throw mistake(`'${name}' of ${op} takes ${float ? '' : 'whole '}numbers, but got ${String(items)}.`);
  }
  return typeof value === 'number'
    ? { type: float ? 'FLOAT' : 'INT', value }
    : { type: float ? 'FLOATS' : 'INTS', value: items as number[] };
}
