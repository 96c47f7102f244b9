// Damages models at random. Each must work or fail with the user's kind of error, and harm no other model.
// MUTATIONS sets how many are tried of each, for a longer search.
import { loadModel, PulsifyError } from 'pulsify';
import { damageBytes } from '../support/damage.js';
import { attention, bandMask, batchNorm, conv, convTranspose, recurrentSequence } from '../support/layers.js';
import { onnx, onnxModel } from '../support/onnx.js';
import { createRandom } from '../support/random.js';
import { randomTensor, volume } from '../support/tensors.js';
import { fixtureNames, readGraph } from '../tensorflow/support.js';
import { filter } from './models.js';

const COUNT = Number(process.env.MUTATIONS ?? 200);
const NUMBERS = [0, 1, 2, 3, 7, -1, -2, 100, 2 ** 31 - 1, 2 ** 31, -(2 ** 31), 2 ** 32 + 1, 2 ** 62, -(2 ** 62)];
const around = (dims, build) => onnxModel((g) => ({ y: build(g, g.input('x', dims)) }));

const ONNX = {
  convolutions: around([1, 2, 'T'], (g, x) => {
    const down = conv(g, g.Pad(x, [0, 0, 2, 0, 0, 1], { mode: 'reflect' }), 2, 3, [3], {
      strides: [2],
      dilations: [1],
    });
    const pooled = g.MaxPool(batchNorm(g, down, 3), { kernel_shape: [2], pads: [1, 0] });
    return convTranspose(g, pooled, 3, 2, [4], { strides: [2], pads: [1, 1] });
  }),
  recurrences: around(['T', 1, 2], (g, x) => recurrentSequence(g, 'LSTM', recurrentSequence(g, 'GRU', x, 2, 2), 2, 1)),
  shapes: around([1, 'T', 4], (g, x) => {
    const shape = g.Concat(g.Slice(g.Shape(x), [0], [2]), [2, 2], { axis: 0 });
    const [left, right] = g.Split(g.Transpose(g.Reshape(x, shape), { perm: [0, 3, 1, 2] }), [1, 1], {
      axis: 1,
      outputs: 2,
    });
    return g.ReduceMean(g.CumSum(g.Gather(g.Mul(left, right), [1, 0, 1], { axis: 3 }), 2n), [3]);
  }),
  attention: around([1, 'T', 2], (g, x) =>
    attention(g, x, 1, 2, (scores) => g.Where(bandMask(g, x, 1, 2, 0), scores, -1e9)),
  ),
  spectra: around([1, 'T', 1], (g, x) => g.ReduceL2(g.STFT(x, 2n, g.weights([4]), 4n), [3])),
  loops: around([2, 'T'], (g, x) => {
    const body = g.subgraph((g) => {
      const [turn, go, value] = [g.input('turn', [], 'int64'), g.input('go', [], 'bool'), g.input('value')];
      return { again: go, next: g.Add(value, g.Gather(x, turn)) };
    });
    return g.Loop(2n, null, x, { body });
  }),
};

/** Every [object, key] in a tree. */
const fieldsOf = (tree) =>
  Object.keys(tree).flatMap((key) => {
    const isBranch = typeof tree[key] === 'object' && !ArrayBuffer.isView(tree[key]);
    return [[tree, key], ...(isBranch ? fieldsOf(tree[key]) : [])];
  });

/** Keeps the file well formed, and changes what it says: a number, a name, a constant, or the length of a list. */
function damageFields(original, random) {
  const model = onnx.ModelProto.toObject(onnx.ModelProto.decode(original), { longs: Number });
  for (let count = random.integer(1, 2); count > 0; count--) {
    const fields = fieldsOf(model.graph);
    const [parent, key] = random.pick(fields);
    const value = parent[key];
    if (typeof value === 'number') parent[key] = random.pick(NUMBERS);
    else if (typeof value === 'string')
      parent[key] = random.pick(fields.map(([tree, name]) => tree[name]).filter((other) => typeof other === 'string'));
    else if (ArrayBuffer.isView(value) && value.length >= 8) {
      parent[key] = Buffer.from(value);
      parent[key].writeBigInt64LE(
        BigInt(random.pick(NUMBERS)),
        8 * random.integer(0, Math.floor(value.length / 8) - 1),
      );
    } else if (Array.isArray(value) && value.length > 0)
      parent[key] = random.chance() ? value.slice(1) : [...value, random.pick(value)];
    else if (!Array.isArray(parent)) delete parent[key];
  }
  return onnx.ModelProto.encode(model).finish();
}

/** Inputs for `ports`, unless they would be large. */
function inputsFor(ports) {
  const shapes = ports.map(({ dims }) => dims.map((dim) => (typeof dim === 'number' && dim >= 0 ? dim : 9)));
  if (shapes.some((dims) => !(volume(dims) < 1e5))) return {};
  return Object.fromEntries(ports.map(({ name, type }, i) => [name, randomTensor(shapes[i], { type })]));
}

/** How far a model gets: 0 if it does not load, 1 if it loads, and one more for running and for streaming. */
async function exercise(bytes, label) {
  const handles = [];
  const keep = (handle) => handles[handles.push(handle) - 1];
  const works = async (action) => {
    try {
      await action();
      return 1;
    } catch (error) {
      if (error instanceof PulsifyError && error.code !== 'INTERNAL') return 0;
      throw new Error(`${label}: ${Buffer.from(bytes).toString('base64')}`, { cause: error });
    }
  };
  if (!(await works(async () => keep(await loadModel(bytes))))) return 0;
  const [model] = handles;
  const ran = await works(() => model.run(inputsFor(model.inputs)));
  const streamed = await works(() => {
    const pulsed = keep(model.pulsify());
    const session = keep(pulsed.createSession());
    session.push(inputsFor(pulsed.inputs));
    session.flush();
  });
  for (const handle of handles) handle.dispose();
  return 1 + ran + streamed;
}

async function expectSurvives(originals, damage) {
  const bystander = (await loadModel(filter)).pulsify().createSession();
  const x = randomTensor([1, 2, 5]);
  bystander.push({ x });
  const expected = bystander.clone().push({ x });
  const outcomes = new Set();
  for (let seed = 1; seed <= COUNT; seed++) {
    const random = createRandom(seed);
    outcomes.add(await exercise(damage(random.pick(originals), random), `seed ${seed}`));
  }
  // Damage that always or never stopped the load would show nothing.
  expect([outcomes.has(0), Math.max(...outcomes) > 1]).toEqual([true, true]);
  expect(bystander.push({ x })).toEqual(expected);
}

describe.each(Object.entries(ONNX))('an ONNX model of %s', (_, bytes) => {
  test('works undamaged', async () => expect(await exercise(bytes, 'undamaged')).toBe(3));
  test('survives damaged bytes', () => expectSurvives([bytes], damageBytes), COUNT * 300);
  test('survives damaged fields', () => expectSurvives([bytes], damageFields), COUNT * 300);
});

test(
  'frozen TensorFlow graphs survive damaged bytes',
  () => expectSurvives(fixtureNames.map(readGraph), damageBytes),
  COUNT * 300,
);
