// The hot path. `write`, `read` and `set` make no object, and `push` only those that it returns.
import { checkNames, dataOf, elementOf, indexOf, invalid, shown, unknownName } from './arguments.js';
import type { RawSession } from './bindings.js';
import { asArrayOf, elementNamed, type Element } from './elements.js';
import type { Engine } from './engine.js';
import { Owner } from './handle.js';
import type * as api from './types.js';

interface Port {
  name: string;
  element: Element;
  /** -1 for a control, which has no time axis. */
  axis: number;
  dims: number[];
  /** The values in one frame, or in a control. */
  size: number;
}

/** What all the sessions of a pulsed model know of it. */
export interface Layout {
  inputs: Port[];
  outputs: Port[];
  controls: Port[];
  blank: api.Tensors;
  stateBytes: number;
}

/** A result to copy and fill in. It has its names as own properties, which matters to an output called `__proto__`. */
export function blankResult(names: string[]): api.Tensors {
  return Object.fromEntries(names.map((name) => [name, undefined])) as unknown as api.Tensors;
}

/** The part of a pulsed model that is plain data. */
export type Ports = Pick<api.PulsedModel, 'inputs' | 'outputs' | 'controls' | 'stateBytes'>;

export function layoutOf({ inputs, outputs, controls, stateBytes }: Ports): Layout {
  const portOf = ({ name, type, dims, axis = -1 }: api.ControlInfo & { axis?: number }): Port => ({
    name,
    element: elementNamed(type)!,
    axis,
    dims: [...dims],
    size: dims.reduce((size, dim, i) => (i === axis ? size : size * dim), 1),
  });
  const blank = blankResult(outputs.map((output) => output.name));
  return {
    inputs: inputs.map(portOf),
    outputs: outputs.map(portOf),
    controls: controls.map(portOf),
    blank,
    stateBytes,
  };
}

/** The data of a tensor that must have a port's type and dims, with any length on the time axis. */
function fittingData({ name, element, axis, dims }: Port, tensor: api.Tensor): api.TypedArray {
  let fits = elementOf(name, tensor) === element && tensor.dims.length === dims.length;
  for (let i = 0; fits && i < dims.length; i++) fits = i === axis || tensor.dims[i] === dims[i];
  if (!fits) {
    const expected = dims.map((dim, i) => (i === axis ? 'frames' : dim)).join(', ');
    throw invalid(`'${name}' must be ${element.type} [${expected}], but it is ${tensor.type} ${shown(tensor.dims)}.`);
  }
  return dataOf(name, tensor, element);
}

/** The `Session` that `createSession` returns. */
export class EngineSession extends Owner<RawSession> implements api.Session {
  readonly #engine: Engine;
  readonly #layout: Layout;

  constructor(engine: Engine, raw: RawSession, layout: Layout) {
    super(raw, 'session', layout.stateBytes);
    this.#engine = engine;
    this.#layout = layout;
  }

  /** Where the session lies in its engine's memory. */
  get address(): number {
    return this.#engine.bindings.addressOfSession(this.raw);
  }

  push(inputs: api.Tensors | Float32Array): api.Tensors {
    const { raw } = this;
    const port = this.#layout.inputs[0];
    if (ArrayBuffer.isView(inputs) && port.size !== 1) {
      throw invalid(
        `A frame of '${port.name}' has ${port.size} values, so push needs a tensor with dims, not a bare array.`,
      );
    }
    this.write(inputs);
    return this.#results(raw);
  }

  flush(): api.Tensors {
    this.#engine.call(() => this.raw.flush());
    return this.#results(this.raw);
  }

  write(inputs: api.Tensors | Float32Array): void {
    const { raw } = this;
    try {
      const bare = ArrayBuffer.isView(inputs);
      this.#engine.checked(raw.write(bare ? this.#stageArray(inputs) : this.#stageTensors(inputs), bare));
    } catch (error) {
      throw this.#engine.recover(error);
    }
  }

  read(output: string, into: api.TypedArray): number {
    const { raw } = this;
    const { outputs } = this.#layout;
    const index = indexOf(outputs, output);
    if (index < 0) throw unknownName('output', output, outputs);
    const { element, size } = outputs[index];
    const target = asArrayOf(element, into);
    if (!target)
      throw invalid(`'${output}' is ${element.type}, so it is read into a ${element.array.name}, not ${shown(into)}.`);

    const ready = raw.ready(index);
    const frames = ready * size <= target.length ? ready : Math.floor(target.length / size);
    if (frames === 0) return 0;
    const address = this.#engine.checked(raw.readFrames(index, frames));
    this.#engine.memory.loadInto(element, address, frames * size, target);
    return frames;
  }

  set(controls: api.Controls): void {
    const { raw } = this;
    const ports = this.#layout.controls;
    checkNames('control', controls, ports);
    // All are checked before any is set.
    for (const name in controls) this.#stageControl(ports[indexOf(ports, name)], controls[name]);
    for (const name in controls) {
      const index = indexOf(ports, name);
      this.#stageControl(ports[index], controls[name]);
      this.#engine.checked(raw.setControl(index));
    }
  }

  reset(): void {
    this.#engine.checked(this.raw.reset());
  }

  clone(): api.Session {
    return new EngineSession(
      this.#engine,
      this.#engine.call(() => this.raw.fork()),
      this.#layout,
    );
  }

  #reserve(slot: number, element: Element, length: number): number {
    return this.#engine.checked(this.#engine.bindings.stage(slot, length * element.size));
  }

  #stage(slot: number, element: Element, data: api.TypedArray): void {
    this.#engine.memory.store(element, this.#reserve(slot, element, data.length), data);
  }

  /** Returns the number of frames, as does `#stageTensors`. */
  #stageArray(array: api.TypedArray): number {
    const { inputs } = this.#layout;
    if (inputs.length !== 1)
      throw invalid(`The model has ${inputs.length} streamed inputs, so it needs tensors by name.`);
    const { name, element, size } = inputs[0];
    const data = asArrayOf(element, array);
    if (!data) throw invalid(`'${name}' is ${element.type}, so it takes a ${element.array.name}, not ${shown(array)}.`);
    if (data.length % size !== 0) {
      throw invalid(
        `A frame of '${name}' has ${size} values, and ${data.length} values are not a whole number of frames.`,
      );
    }
    this.#stage(0, element, data);
    return data.length / size;
  }

  #stageTensors(tensors: api.Tensors): number {
    const { inputs } = this.#layout;
    checkNames('streamed input', tensors, inputs);
    let frames = 0;
    for (let i = 0; i < inputs.length; i++) {
      const port = inputs[i];
      const tensor = tensors[port.name];
      const data = fittingData(port, tensor);
      const count = tensor.dims[port.axis];
      if (i > 0 && count !== frames) {
        throw invalid(
          `Every input needs the same number of frames, but '${inputs[0].name}' has ${frames} and '${port.name}' has ${count}.`,
        );
      }
      frames = count;
      this.#stage(i, port.element, data);
    }
    return frames;
  }

  #stageControl(port: Port, value: api.Tensor | number): void {
    const { name, element, size } = port;
    if (typeof value === 'object') {
      // As in the `controls` option, a tensor of one value is spread over the control.
      const spread = value?.data?.length === 1 && elementOf(name, value) === element;
      const data = spread ? dataOf(name, value, element) : fittingData(port, value);
      if (spread && size !== 1) this.#engine.memory.fill(element, this.#reserve(0, element, size), size, data[0]);
      else this.#stage(0, element, data);
    } else {
      this.#engine.memory.fill(element, this.#reserve(0, element, size), size, this.#encode(port, value));
    }
  }

  /** A number as an element of a control's array. */
  #encode({ name, element: { type } }: Port, value: number): number | bigint {
    const isFloat = type === 'float32' || type === 'float64' || type === 'float16';
    if (typeof value !== 'number' || !(isFloat || Number.isInteger(value))) {
      throw invalid(`The control '${name}' is ${type}, and cannot be set to ${shown(value)}.`);
    }
    if (type === 'float16') return this.#engine.bindings.floatToHalf(value);
    if (type === 'int64' || type === 'uint64') return BigInt(value);
    return type === 'bool' ? Number(value !== 0) : value;
  }

  #results(raw: RawSession): api.Tensors {
    const engine = this.#engine;
    const { outputs, blank } = this.#layout;
    const results = { ...blank };
    for (let i = 0; i < outputs.length; i++) {
      const { name, element, axis, size } = outputs[i];
      const frames = raw.ready(i);
      const dims = outputs[i].dims.slice();
      dims[axis] = frames;
      const address = frames > 0 ? engine.checked(raw.readTensor(i, frames)) : 0;
      results[name] = { type: element.type, dims, data: engine.memory.load(element, address, frames * size) };
    }
    return results;
  }
}
