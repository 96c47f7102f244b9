import { END, pinned, type Recipe } from '../recipe.js';

const SIZE = 512;
const HOP = 128;

export const dtln: Recipe = {
  description: 'DTLN: a speech enhancer that masks the spectrum, then learned features.',
  licence: 'MIT',
  sampleRate: 16000,
  files: pinned(
    'dtln',
    { repository: 'breizhn/DTLN', commit: '1de1f15a8b5b7e1c44905618ff2ef70ca8277fbc', folder: 'pretrained_model' },
    {
      'model_1.onnx': [1458237, '22b91cae3855e5a0620e66a917ca6c82c58db0e842c770f58d86751c5e8d4ae3'],
      'model_2.onnx': [2510010, 'e20c92f9233fccf29cddf86970d0d0161a03aebccc26d6f4d5639c4d5ec2e639'],
    },
  ),

  build(p, audio, [masker, refiner]) {
    const frames = p.frame(audio, { size: SIZE, hop: HOP, before: SIZE - HOP, after: SIZE - 1 });
    const spectrum = p.rfft(p.op('Reshape', [frames, [-1, 1, 1, SIZE]]));
    const first = p.step(masker, { input_2: p.magnitude(spectrum) }, { state: { input_3: 'tf_op_layer_stack_2' } });
    const masked = p.irfft(p.op('Mul', [spectrum, p.op('Unsqueeze', [first.activation_2, [-1]])]), { size: SIZE });
    const second = p.step(refiner, { input_4: masked }, { state: { input_5: 'tf_op_layer_stack_5' } });
    const delayed = p.overlapAdd(p.op('Reshape', [second.conv1d_3, [1, -1, SIZE]]), { hop: HOP });
    return { enhanced: p.op('Slice', [delayed, [SIZE - HOP], [END], [1]]) };
  },
};
