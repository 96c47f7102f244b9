import { loadModel } from '../core/load.js';
import type { Model } from '../core/types.js';
import { PipelineBuilder } from './builder.js';
import { Draft, type Wire } from './draft.js';
import { encodeModel } from './onnx.js';
import type { PipelineOptions } from './options.js';

/**
 * Makes one model out of loaded models, signal processing and ONNX operators.
 *
 * @param build Describes the graph, and returns its outputs by name.
 * @example
 * const enhancer = await pipeline((p) => {
 *   const audio = p.input('audio');
 *   const stft = { nFft: 512, hopLength: 256, window: 'hann' };
 *   const spectrum = p.stft(audio, stft);
 *   const { mask } = p.apply(model, { spectrum });
 *   return { enhanced: p.istft(p.op('Mul', [spectrum, mask]), { ...stft, length: audio }) };
 * }, { sampleRate: 16000 });
 */
export async function pipeline(
  build: (p: PipelineBuilder) => Record<string, Wire> | Promise<Record<string, Wire>>,
  { sampleRate }: PipelineOptions = {},
): Promise<Model> {
  const draft = new Draft();
  const outputs = await build(new PipelineBuilder(draft));
  return loadModel(encodeModel(draft.finish(outputs), sampleRate), { sampleRate });
}
