import { pinned, type Recipe } from '../recipe.js';

export const swiftF0: Recipe = {
  description: 'SwiftF0: the pitch of a voice or an instrument, every 16 ms.',
  licence: 'MIT',
  sampleRate: 16000,
  files: pinned(
    'swift-f0',
    { repository: 'lars76/swift-f0', commit: '64700fce8ef39c2970814bf427ac1d75a2f20d72', folder: 'swift_f0' },
    { 'model.onnx': [397987, '7e2390db8379cd9e1e2b22828e55b45b57c8559e4c8335678c717dc245c18176'] },
  ),
  build: (p, audio, [model]) => p.apply(model, { input_audio: audio }),
};
