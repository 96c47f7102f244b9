import { pinned, type Recipe } from '../recipe.js';

export const sileroVad: Recipe = {
  description: 'Silero VAD v6: the probability of speech, every 32 ms.',
  licence: 'MIT',
  sampleRate: 16000,
  otherRate: 8000,
  files: pinned(
    'silero-v6',
    {
      repository: 'snakers4/silero-vad',
      commit: '806dcba3f0b5d95282d0889a074954a2f8c6397b',
      folder: 'src/silero_vad/data',
    },
    { 'silero_vad.onnx': [2327524, '1a153a22f4509e292a94e67d6f9b85e8deb25b4988682b7e174c65279d8788e3'] },
  ),

  build(p, audio, [model], { model: sampleRate }) {
    const hop = (sampleRate / 1000) * 32;
    // Each step must also see the end of the step before, or the onsets of speech are missed.
    const context = hop / 8;
    const frames = p.frame(audio, { size: context + hop, hop, before: context, after: hop - 1 });
    const { output } = p.step(
      model,
      { input: p.op('Transpose', [frames], { perm: [1, 0, 2] }) },
      { state: { state: 'stateN' }, dims: { state: [2, 1, 128] }, constants: { sr: BigInt(sampleRate) } },
    );
    return { probability: p.op('Reshape', [output, [1, -1]]) };
  },
};
