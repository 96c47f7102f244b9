// onnxruntime-web's API on pulsify's engine. Its types are in public.ts.
import * as common from 'onnxruntime-common';
import { backend } from './backend.js';

// A name of its own and a negative priority leave the real onnxruntime working, should a program have both.
const NAME = 'pulsify';
common.registerBackend(NAME, backend, -1);

/** Whichever execution providers a program asks for, its session runs here. */
function create(source: unknown, ...rest: unknown[]): Promise<common.InferenceSession> {
  const range = rest.filter((argument) => typeof argument === 'number');
  const options = rest.find((argument) => typeof argument !== 'number' && argument !== undefined) ?? {};
  const routed = typeof options === 'object' ? { ...options, executionProviders: [NAME] } : options;
  // With an offset alone, the API takes no options.
  if (range.length === 1) range.push((source as ArrayBuffer).byteLength - range[0]);
  return (common.InferenceSession.create as typeof create)(source, ...range, routed);
}

/** onnxruntime's own class in all but `create`, so `instanceof` holds. */
export const InferenceSession: common.InferenceSessionFactory = new Proxy(common.InferenceSession, {
  get: (target, key): unknown => (key === 'create' ? create : Reflect.get(target, key)),
});

export * from 'onnxruntime-common';
export default { ...common, InferenceSession };
