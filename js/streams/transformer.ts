// What the Web and the Node stream share: chunks into a session, and its results into chunks.

import { invalid } from '../core/arguments.js';
import { PulsifyError } from '../core/errors.js';
import type { PulsedModel, Session, StreamInput, Tensors } from '../core/types.js';
import { encodePcm, PcmDecoder, pcmLayout, type PcmEncoding } from './pcm.js';

/** What can be written to a stream: whatever `push` takes, or samples as bytes, cut anywhere. */
export type StreamChunk = Tensors | Float32Array | Uint8Array | ArrayBuffer;

/** How a stream's bytes hold samples. */
export interface TransformOptions {
  /** The encoding of the bytes that are written. Without it, bytes are refused. */
  input?: PcmEncoding;
  /** Makes the stream yield its model's only output as bytes of this encoding, in place of tensors. */
  output?: PcmEncoding;
}

/** How many values one frame of an input or output has. */
export function frameSize({ dims, axis }: StreamInput): number {
  return dims.reduce((size, dim, index) => (index === axis ? size : size * dim), 1);
}

function noFramesOf({ name, dims }: StreamInput): Tensors {
  return { [name]: { type: 'float32', dims: dims.map((dim) => Math.max(dim, 0)), data: new Float32Array() } };
}

export class SessionTransformer {
  readonly #session: Session;
  /** The model of a session that is ours to dispose of. */
  readonly #model: PulsedModel | undefined;
  readonly #decoder: PcmDecoder | undefined;
  /** Bytes hold frames end to end, which only `write` takes. A push of this then collects the results. */
  readonly #noFrames: Tensors | Float32Array;
  readonly #output: PcmEncoding | undefined;

  constructor(source: PulsedModel | Session, { input, output }: TransformOptions) {
    const model = 'createSession' in source ? source : undefined;
    this.#decoder = input && new PcmDecoder(pcmLayout(input), 1, model ? frameSize(model.inputs[0]) : 1);
    if (output) pcmLayout(output);
    this.#output = output;
    this.#model = model;
    this.#noFrames = model ? noFramesOf(model.inputs[0]) : new Float32Array();
    this.#session = 'createSession' in source ? source.createSession() : source;
  }

  /** The chunk that comes of this one, if it completes any frame. */
  transform(chunk: StreamChunk): Tensors | Uint8Array | undefined {
    if (!(chunk instanceof Uint8Array || chunk instanceof ArrayBuffer)) return this.#present(this.#session.push(chunk));
    if (!this.#decoder) {
      throw invalid("The stream was given bytes, but not their encoding. Name it, as in { input: 's16le' }.");
    }
    const [samples] = this.#decoder.decode(chunk instanceof Uint8Array ? chunk : new Uint8Array(chunk));
    this.#session.write(samples);
    return this.#present(this.#session.push(this.#noFrames));
  }

  flush(): Tensors | Uint8Array | undefined {
    const rest = this.#decoder?.rest.length;
    if (rest) throw new PulsifyError('INVALID_AUDIO', `The stream is cut short: it ends ${rest} bytes into a frame.`);
    return this.#present(this.#session.flush());
  }

  /** Disposes of the session, unless it is the caller's. */
  close(): void {
    if (this.#model) this.#session.dispose();
  }

  #present(results: Tensors): Tensors | Uint8Array | undefined {
    const tensors = Object.values(results);
    if (tensors.every(({ data }) => data.length === 0)) return undefined;
    if (!this.#output) return results;
    const [{ data }] = tensors;
    if (tensors.length > 1 || !(data instanceof Float32Array)) {
      throw invalid(
        `A stream of bytes needs one float32 output, but the model has ${Object.keys(results).join(', ')}. Choose one with \`outputs\`.`,
      );
    }
    return encodePcm(data, this.#output);
  }
}
