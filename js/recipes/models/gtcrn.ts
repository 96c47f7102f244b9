import type { PipelineBuilder, Wire } from '../../pipeline/index.js';
import { pinned, type Recipe } from '../recipe.js';

const STFT = { nFft: 512, hopLength: 256, window: 'sqrt-hann' } as const;
const STATE = { conv_cache: 'conv_cache_out', tra_cache: 'tra_cache_out', inter_cache: 'inter_cache_out' };

export const gtcrn: Recipe = {
  description: 'GTCRN: a very small speech enhancer.',
  licence: 'MIT',
  sampleRate: 16000,
  files: pinned(
    'gtcrn-stream',
    {
      repository: 'Xiaobin-Rong/gtcrn',
      commit: '3862c44808dca492ea5a8a145d2dc2a1028d08c8',
      folder: 'stream/onnx_models',
    },
    { 'gtcrn_simple.onnx': [535190, 'b4718df6228e7bdf1a8a435cf98f838636eb2fd331acabf86ba87c5192ebcb87'] },
  ),

  build(p, audio, [model]) {
    const margin = STFT.nFft / 2;
    // The centred frames that it was trained on, and one more: under one fading window alone, the last samples click.
    const centred = p.op('Pad', [atLeast(p, audio, margin + 1), [0, margin, 0, margin]], { mode: 'reflect' });
    const spectrum = p.stft(p.op('Pad', [centred, [0, 0, 0, STFT.hopLength - 1]]), { ...STFT, center: false });
    const mix = p.op('Unsqueeze', [p.op('Transpose', [spectrum], { perm: [2, 0, 1, 3] }), [3]]);
    const { enh } = p.step(model, { mix }, { state: STATE });
    return { enhanced: p.istft(p.op('Transpose', [p.op('Squeeze', [enh, [3]])], { perm: [1, 2, 0, 3] }), STFT) };
  },
};

/** Adds zeros to a clip that is too short to be reflected. */
function atLeast(p: PipelineBuilder, audio: Wire, length: number): Wire {
  const lacking = p.op('Max', [p.op('Sub', [[length], p.op('Shape', [audio], { start: 1 })]), [0]]);
  return p.op('Pad', [audio, p.op('Concat', [[0, 0, 0], lacking], { axis: 0 })]);
}
