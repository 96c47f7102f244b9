// What the steps of the generator share. A value is { wire, dims, length }: `dims` has TIME on one axis, and
// `length(T)` is the length of that axis for an input of T frames.
import { randomTensor, volume } from '../../support/tensors.js';

export const TIME = -1;
/** Every length repeats its pattern within this many input frames, so that a short test sees all of it. */
export const PERIOD = 24;
export const END = 2 ** 31;

export const range = (count) => Array.from({ length: count }, (_, index) => index);
export const axisOf = (x) => x.dims.indexOf(TIME);
export const frameSize = (x) => -volume(x.dims);
export const divisors = (number) => range(number + 1).filter((divisor) => number % divisor === 0);
export const otherAxes = (x) => range(x.dims.length).filter((axis) => axis !== axisOf(x));
/** ONNX's `pads` for one axis. */
export const padsOn = (x, axis, before, after) =>
  [before, after].flatMap((amount) => x.dims.map((_, index) => (index === axis ? amount : 0)));

/** Thrown by a step that does not suit its operand. The generator then takes the step back. */
export class Unfit extends Error {}

export class Scope {
  /** The fewest input frames for which every node so far has a result. */
  shortest = 1;
  settings = [];

  /** `frames` is the length of the test's input. It is `fixed` in a model that is exported as one step. */
  constructor(g, frames, fixed) {
    Object.assign(this, { g, frames, fixed });
  }

  require(condition) {
    if (!condition) throw new Unfit();
  }

  /** States that the graph has a result only where `length` is at least `least`. */
  needs(length, least) {
    while (this.shortest <= this.frames && length(this.shortest) < least) this.shortest++;
    this.require(this.shortest <= (this.fixed ? this.frames : this.frames / 3));
  }

  /** A value that is like `x` but for what is given. */
  derive(x, wire, { dims = x.dims, length = x.length } = {}) {
    const value = { wire, dims, length };
    this.needs(length, 1);
    const growth = (at) => length(this.frames + at + PERIOD) - length(this.frames + at);
    this.require(this.fixed || range(2 * PERIOD).every((at) => growth(at) === growth(0)));
    this.require(
      dims.length <= 5 &&
        frameSize(value) <= 700 &&
        frameSize(value) * length(this.frames) <= 500 * Math.max(this.frames, 120),
    );
    return value;
  }

  /** The same, for a length that is a function of the length of `x`. */
  retime(x, wire, change, dims) {
    return this.derive(x, wire, { dims, length: (frames) => change(x.length(frames)) });
  }

  /** A channel count: mostly small and odd, now and then past a few vectors. */
  channels() {
    return this.random.chance(0.75) ? this.random.integer(1, 9) : this.random.pick([12, 16, 17, 23, 32, 35]);
  }

  /** `count` dims whose product is `size`. */
  factorise(size, count) {
    if (count <= 1) return count === 1 ? [size] : [];
    const first = this.random.pick(divisors(size));
    return [first, ...this.factorise(size / first, count - 1)];
  }

  transpose(x, perm) {
    if (perm.every((axis, index) => axis === index)) return x;
    return this.derive(x, this.g.Transpose(x.wire, { perm }), { dims: perm.map((axis) => x.dims[axis]) });
  }

  moveTime(x, axis) {
    return this.transpose(x, otherAxes(x).toSpliced(axis, 0, axisOf(x)));
  }

  /** The length of time, as an int64 vector of one element. */
  timeOf(x) {
    return this.g.Slice(this.g.Shape(x.wire), [axisOf(x)], [axisOf(x) + 1]);
  }

  /** Regroups the axes on either side of time. The shape is written with -1, or computed as exporters do. */
  reshape(x, dims) {
    const computed = () => this.g.Concat(...dims.map((dim) => (dim === TIME ? this.timeOf(x) : [dim])), { axis: 0 });
    return this.derive(x, this.g.Reshape(x.wire, this.random.chance() ? dims : computed()), { dims });
  }

  /** `x` with this rank, and time on this axis. */
  arrange(x, rank, axis) {
    if (x.dims.length === rank) return this.moveTime(x, axis);
    const batch = rank > 2 && this.random.chance(0.7) ? [1] : [];
    const frame = [...batch, ...this.factorise(frameSize(x), rank - 1 - batch.length)];
    return this.moveTime(this.reshape(this.moveTime(x, 0), [TIME, ...frame]), axis);
  }

  /** `x` with these dims, by a matrix product where it has others. */
  project(x, dims) {
    if (String(x.dims) === String(dims)) return x;
    const [rows, frame] = [this.arrange(x, 2, 0), dims.filter((dim) => dim !== TIME)];
    const weights = this.g.weights([frameSize(x), volume(frame)], Math.sqrt(3 / frameSize(x)));
    const product = this.derive(rows, this.g.MatMul(rows.wire, weights), { dims: [TIME, volume(frame)] });
    return this.moveTime(this.reshape(product, [TIME, ...frame]), dims.indexOf(TIME));
  }

  /** An input that is not streamed, and that the test gives as a control or as a constant. */
  setting(dims) {
    const name = `setting_${this.settings.length}`;
    const role = this.random.pick(['controls', 'controls', 'constants']);
    this.settings.push({ name, role, value: randomTensor(dims, { random: this.random }) });
    return this.g.input(name, dims);
  }

  /** Weights that broadcast against `x` along some of its axes. */
  weightsFor(x, scale = 1) {
    const dims = x.dims.map((dim) => (dim !== TIME && this.random.chance() ? dim : 1));
    return this.g.weights(dims, scale);
  }
}
