import type { FramesEvent } from 'pulsify/web';
import { Range, SPAN, type Lane } from './lane.js';

/** Points closer than this, in seconds, would fall on one pixel. */
const RESOLUTION = 0.004;

/** One value a frame as a line, with a gap at each NaN, over shaded segments. */
export class Trace implements Lane {
  /** Stretches of time to shade. One that is still open has no end. */
  protected segments: { start: number; end?: number }[] = [];
  readonly #painter: CanvasRenderingContext2D;
  readonly #colour: string;
  readonly #range: Range;
  #points: { time: number; value: number }[] = [];

  constructor(canvas: HTMLCanvasElement, colour: string, range = new Range()) {
    this.#painter = canvas.getContext('2d')!;
    this.#colour = colour;
    this.#range = range;
  }

  add({ frames, frameDuration }: FramesEvent, time: number): void {
    frames.data.forEach((value, i) => this.plot(time + i * frameDuration, Number(value)));
  }

  protected plot(time: number, value: number): void {
    if (time - (this.#points.at(-1)?.time ?? -Infinity) < RESOLUTION) return;
    this.#range.include(value);
    this.#points.push({ time, value });
    // Here and not in `draw`, which a hidden tab never calls.
    while (this.#points[0].time < time - SPAN - 1) this.#points.shift();
    while ((this.segments[0]?.end ?? time) < time - SPAN - 1) this.segments.shift();
  }

  draw(now: number): void {
    const painter = this.#painter;
    const { clientWidth: width, clientHeight: height } = painter.canvas;
    const x = (time: number) => width * (1 + (time - now) / SPAN);
    const y = (value: number) => height * (0.88 - 0.76 * this.#range.place(value));
    Object.assign(painter.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    Object.assign(painter, {
      strokeStyle: this.#colour,
      fillStyle: `${this.#colour}24`,
      lineWidth: 2,
      lineJoin: 'round',
    });
    painter.scale(devicePixelRatio, devicePixelRatio);
    for (const { start, end = now } of this.segments) painter.fillRect(x(start), 0, x(end) - x(start), height);
    painter.beginPath();
    this.#points.forEach(({ time, value }, i) => {
      if (Number.isNaN(value)) return;
      if (Number.isNaN(this.#points[i - 1]?.value)) painter.moveTo(x(time), y(value));
      else painter.lineTo(x(time), y(value));
    });
    painter.stroke();
  }
}
