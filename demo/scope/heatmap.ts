import type { FramesEvent } from 'pulsify/web';
import { Range, SPAN, type Lane } from './lane.js';

const MOST_COLUMNS = 1600;
const MOST_ROWS = 256;
/** The image is this much wider than the canvas, for the frames that are ahead of the right edge. */
const OVERHANG = 1.1;
const PALETTE = blend(['#0b0912', '#1d1147', '#55187d', '#9a2c7e', '#df4f64', '#fb9a62', '#fdf3b8']);

/** 256 pixels that run through some colours. */
function blend(colours: string[]): Uint32Array {
  const painter = new OffscreenCanvas(256, 1).getContext('2d')!;
  const gradient = painter.createLinearGradient(0, 0, 256, 0);
  colours.forEach((colour, i) => gradient.addColorStop(i / (colours.length - 1), colour));
  painter.fillStyle = gradient;
  painter.fillRect(0, 0, 256, 1);
  return new Uint32Array(painter.getImageData(0, 0, 256, 1).data.buffer);
}

/** Frames of many values as columns of colour, such as a spectrogram. */
export class Heatmap implements Lane {
  readonly #painter: CanvasRenderingContext2D;
  readonly #range: Range;
  #image?: ImageData;
  /** The columns in view. */
  #columns = 0;
  /** The rightmost column, counted from time 0. */
  #latest = -1;

  constructor(canvas: HTMLCanvasElement, range = new Range()) {
    this.#painter = canvas.getContext('2d')!;
    this.#range = range;
  }

  add({ frames: { data, dims }, frameDuration }: FramesEvent, time: number): void {
    const size = data.length / dims[0];
    this.#columns = Math.min(MOST_COLUMNS, Math.ceil(SPAN / frameDuration));
    this.#image ??= new ImageData(Math.ceil(OVERHANG * this.#columns), Math.min(MOST_ROWS, size));
    const { width, height, data: bytes } = this.#image;
    const pixels = new Uint32Array(bytes.buffer);
    for (let frame = 0; frame < dims[0]; frame++) {
      const column = Math.round(((time + frame * frameDuration) / SPAN) * this.#columns);
      const steps = Math.min(width, column - this.#latest);
      if (steps <= 0) continue;
      this.#latest = column;
      pixels.copyWithin(0, steps);
      for (let row = 0; row < height; row++) {
        const value = Number(data[frame * size + Math.floor((row * size) / height)]);
        const end = (height - row) * width;
        this.#range.include(value);
        pixels.fill(PALETTE[Math.round(255 * this.#range.place(value))], end - steps, end);
      }
    }
  }

  draw(now: number): void {
    const { canvas } = this.#painter;
    this.#painter.clearRect(0, 0, canvas.width, canvas.height);
    if (!this.#image) return;
    const [width, height] = [this.#columns, this.#image.height];
    const ahead = Math.round(this.#latest - (now / SPAN) * width);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    this.#painter.putImageData(this.#image, width + ahead - this.#image.width, 0);
  }
}
