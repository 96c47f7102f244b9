import { Transform, type TransformCallback } from 'node:stream';
import type { PulsedModel, Session } from '../core/types.js';
import { SessionTransformer, type StreamChunk, type TransformOptions } from '../streams/transformer.js';

function settle(step: () => unknown, callback: TransformCallback): void {
  let result;
  try {
    result = step();
  } catch (error) {
    return callback(error as Error);
  }
  callback(null, result);
}

/**
 * A Node `Transform` over a session: each chunk is pushed, and ending the stream flushes.
 * Given a pulsed model, it makes a session of its own and disposes of it when it is destroyed.
 */
export function createTransform(source: PulsedModel | Session, options: TransformOptions = {}): Transform {
  const transformer = new SessionTransformer(source, options);
  return new Transform({
    writableObjectMode: true,
    readableObjectMode: !options.output,
    transform: (chunk: StreamChunk, _encoding, callback) => settle(() => transformer.transform(chunk), callback),
    flush: (callback) => settle(() => transformer.flush(), callback),
    destroy(error, callback) {
      transformer.close();
      callback(error);
    },
  });
}
