import { conv } from '../../tests/support/layers.js';
import { onnxModel } from '../../tests/support/onnx.js';
import { rowsInChromium } from '../browser/driver.js';

export const title = 'PulsifyNode in Chromium at 48 kHz';

const mono = (build) => onnxModel((g) => ({ y: build(g, g.input('x', [1, 1, 'T'])) }));

export function rows({ weights }) {
  const subjects = {
    'one node': mono((g, x) => g.Relu(x)),
    large: mono((g, x) => conv(g, g.Tanh(conv(g, g.Tanh(conv(g, x, 1, 257, [1])), 257, 509, [1])), 509, 1, [1])),
    ...(weights ? { gtcrn: 'gtcrn', deepfilternet3: 'deepfilternet3' } : { denoise: 'denoise' }),
  };
  return rowsInChromium('timeNodes', { subjects }, weights);
}
