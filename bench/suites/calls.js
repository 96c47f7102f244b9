import { once } from 'node:events';
import { createTransformStream, loadModel } from 'pulsify';
import { createTransform } from 'pulsify/node';
import * as compatible from 'pulsify/ort';
import { conv } from '../../tests/support/layers.js';
import { onnxModel } from '../../tests/support/onnx.js';
import { openOrt, toOrt } from '../../tests/support/reference.js';
import { tensor } from '../../tests/support/tensors.js';
import { speechLike } from '../signals.js';
import { race } from '../timing.js';

export const title = 'Each way to call a model, on 128 samples, against the peer’s run';

// Neither model looks back, so that a run on a block does the same work as a push of it.
const MODELS = {
  'one node': (g, x) => g.Relu(x),
  large: (g, x) => conv(g, g.Tanh(conv(g, g.Tanh(conv(g, x, 1, 257, [1])), 257, 509, [1])), 509, 1, [1]),
};

async function waysToCall(bytes, x) {
  const model = await loadModel(bytes);
  const pulsed = model.pulsify({ pulse: 128 });
  const [session, into] = [pulsed.createSession(), new Float32Array(128)];
  const inference = await compatible.InferenceSession.create(bytes);
  const feeds = { x: new compatible.Tensor(x.type, x.data, x.dims) };
  const transform = createTransform(pulsed);
  const { readable, writable } = createTransformStream(pulsed);
  const [reader, writer] = [readable.getReader(), writable.getWriter()];
  return {
    'write and read': () => {
      session.write(x.data);
      session.read('y', into);
    },
    'push of an array': () => session.push(x.data),
    'push of tensors': () => session.push({ x }),
    run: () => model.run({ x }),
    'pulsify/ort': () => inference.run(feeds),
    'Node Transform': () => {
      const result = once(transform, 'data');
      transform.write(x.data);
      return result;
    },
    'Web TransformStream': () => Promise.all([writer.write(x.data), reader.read()]),
  };
}

export async function* rows() {
  const x = tensor([1, 1, 128], speechLike(128));
  for (const [size, build] of Object.entries(MODELS)) {
    const bytes = onnxModel((g) => ({ y: build(g, g.input('x', [1, 1, 'T'])) }));
    const [peer, feeds] = [await openOrt(bytes), toOrt({ x })];
    for (const [way, call] of Object.entries(await waysToCall(bytes, x))) {
      yield { name: `${size}, ${way}`, ...(await race(call, () => peer.run(feeds))) };
    }
    await peer.release();
  }
}
