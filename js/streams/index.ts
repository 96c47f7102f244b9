import type { PulsedModel, Session, Tensors } from '../core/types.js';
import type { PcmEncoding } from './pcm.js';
import { SessionTransformer, type StreamChunk, type TransformOptions } from './transformer.js';

export { decodePcm, encodePcm } from './pcm.js';
export type { PcmEncoding, StreamChunk, TransformOptions };

/**
 * A Web `TransformStream` over a session: each chunk is pushed, and closing the stream flushes.
 * Given a pulsed model, it makes a session of its own and disposes of it at the end.
 */
export function createTransformStream(
  source: PulsedModel | Session,
  options: TransformOptions & { output: PcmEncoding },
): TransformStream<StreamChunk, Uint8Array>;
export function createTransformStream(
  source: PulsedModel | Session,
  options?: TransformOptions,
): TransformStream<StreamChunk, Tensors>;
export function createTransformStream(
  source: PulsedModel | Session,
  options: TransformOptions = {},
): TransformStream<StreamChunk, Tensors | Uint8Array> {
  const transformer = new SessionTransformer(source, options);
  const steps: Transformer<StreamChunk, Tensors | Uint8Array> & { cancel(): void } = {
    transform(chunk, controller) {
      const result = transformer.transform(chunk);
      if (result) controller.enqueue(result);
    },
    flush(controller) {
      const result = transformer.flush();
      if (result) controller.enqueue(result);
      transformer.close();
    },
    cancel: () => transformer.close(),
  };
  return new TransformStream(steps);
}
export { openStream, type OpenStreamOptions } from './open.js';
