import { loadEngine, loadModel } from 'pulsify';
import { expectClose, randomTensor, tensor } from '../../tests/support/tensors.js';
import { raceRows } from '../races.js';
import { race } from '../timing.js';

/** The races of the suites `step`, `whole` and `live`. */
export async function* raceOnnxRuntime({ cases }) {
  const ort = await import('onnxruntime-web');
  ort.env.wasm.numThreads = 1;
  await loadEngine();
  for (const kind of ['step', 'whole', 'live'])
    for await (const row of raceRows(kind, ort, cases)) yield { ...row, name: `${kind}: ${row.name}` };
}

/** A step of a TFLite model with one input and one state, as its users write it: the state stays in the runtime. */
async function openLiteRtStep({ loadAndCompile, Tensor }, url, frame) {
  const model = await loadAndCompile(url, { accelerator: 'wasm' });
  const isState = ({ shape }) => shape.length === 4;
  const [inputAt, outputAt] = [model.getInputDetails(), model.getOutputDetails()].map((ports) =>
    ports.findIndex(isState),
  );
  const shape = [...model.getInputDetails()[inputAt].shape];
  let state = new Tensor(tensor(shape, 0).data, shape);
  return async () => {
    const inputs = [new Tensor(frame.data, frame.dims.slice(1))].toSpliced(inputAt, 0, state);
    const outputs = await model.run(inputs);
    const values = outputs[1 - outputAt].toTypedArray();
    for (const used of [...inputs, outputs[1 - outputAt]]) used.delete();
    state = outputs[outputAt];
    return values;
  };
}

/** Both steps of DTLN, whose makers give each as ONNX and as TFLite. */
export async function* raceLiteRt() {
  const liteRt = await import('@litertjs/core');
  await liteRt.loadLiteRt('/project/node_modules/@litertjs/core/wasm/');
  for (const step of [1, 2]) {
    const file = `/weights/dtln/model_${step}`;
    const pulsed = (await loadModel(`${file}.onnx`)).stepwise();
    const [[input], [output], session] = [pulsed.inputs, pulsed.outputs, pulsed.createSession()];
    const chunk = { [input.name]: randomTensor(input.dims.with(0, 1), { range: [0, 0.5] }) };
    const ours = () => session.push(chunk)[output.name];
    const peer = await openLiteRtStep(liteRt, `${file}.tflite`, chunk[input.name]);
    for (let frame = 0; frame < 3; frame++) {
      const result = ours();
      expectClose(result, { ...result, data: await peer() }, { tolerance: 2e-3 });
    }
    yield { name: `DTLN step ${step}`, peerName: 'LiteRT.js', ...(await race(ours, peer)) };
  }
}
