import { PulsifyError } from '../../core/errors.js';
import { ioError } from '../io-error.js';

/** Reads a named source of bytes forwards only, so that a pipe serves as well as a file. */
export class ByteReader {
  readonly name: string;
  /** How many bytes have been consumed. */
  position = 0;
  readonly #chunks: AsyncIterator<Uint8Array, unknown>;
  #buffered: Buffer = Buffer.alloc(0);

  constructor(source: AsyncIterable<Uint8Array>, name: string) {
    this.name = name;
    this.#chunks = source[Symbol.asyncIterator]();
  }

  /** The next `count` bytes, left unconsumed. There are fewer only at the end. */
  async peek(count: number): Promise<Buffer> {
    while (this.#buffered.length < count && (await this.#fill()));
    return this.#buffered.subarray(0, count);
  }

  /** Exactly `count` bytes of the part of the file that is called `part`. */
  async read(count: number, part: string): Promise<Buffer> {
    if ((await this.peek(count)).length < count) throw this.cutShort(`it ends inside ${part}`);
    return this.#consume(count);
  }

  /** Passes over `count` bytes without holding them. */
  async skip(count: number, part: string): Promise<void> {
    const end = this.position + count;
    while (this.position < end) {
      if (!(await this.next(end - this.position))) throw this.cutShort(`it ends inside ${part}`);
    }
  }

  /** Whatever has arrived, up to `most` bytes, or nothing at the end. */
  async next(most = Infinity): Promise<Buffer | undefined> {
    await this.peek(1);
    return this.#buffered.length > 0 ? this.#consume(Math.min(most, this.#buffered.length)) : undefined;
  }

  async close(): Promise<void> {
    await this.#chunks.return?.();
  }

  /** The error for a source that is no sound audio. `problem` goes on from its name. */
  invalid(problem: string, cause?: unknown): PulsifyError {
    return new PulsifyError('INVALID_AUDIO', `${this.name} ${problem}.`, { cause });
  }

  cutShort(evidence: string): PulsifyError {
    return this.invalid(`is cut short: ${evidence}`);
  }

  #consume(count: number): Buffer {
    const bytes = this.#buffered.subarray(0, count);
    this.#buffered = this.#buffered.subarray(count);
    this.position += count;
    return bytes;
  }

  async #fill(): Promise<boolean> {
    const next = await this.#chunks.next().catch((error: unknown) => {
      throw ioError(`read ${this.name}`, error);
    });
    if (next.done) return false;
    const { buffer, byteOffset, length } = next.value;
    const chunk = Buffer.from(buffer, byteOffset, length);
    this.#buffered = this.#buffered.length > 0 ? Buffer.concat([this.#buffered, chunk]) : chunk;
    return true;
  }
}
