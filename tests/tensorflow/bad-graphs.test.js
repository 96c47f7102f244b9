import { loadModel, PulsifyError } from 'pulsify';
import { createRandom } from '../support/random.js';
import { expectAllClose, tensor } from '../support/tensors.js';
import { attribute, constant, fixtureNames, graphOf, placeholder, readFixture } from './support.js';

const { integer, list, text } = attribute;
const DIMS = [1, 4, 4, 1];

async function run(nodes) {
  const model = await loadModel(graphOf([placeholder('x', DIMS), ...nodes]));
  try {
    return model.run({ x: tensor(DIMS, 1) });
  } finally {
    model.dispose();
  }
}

const added = (node) => [node, ['y', 'Add', ['x', node[0]]]];
const convolution = (attributes) => [
  constant('w', [2, 2, 1, 1]),
  ['y', 'Conv2D', ['x', 'w'], { padding: text('SAME'), ...attributes }],
];

/** A loop that hands `from` on while its counter is `compared` to `limit`. `body` makes `${name}/next` of `${name}/x`. */
function loop(name, from, { limit = 3, compared = 'Less', body } = {}) {
  const at = (node) => `${name}/${node}`;
  const variable = (value, first, next) => [
    [at(`enter_${value}`), 'Enter', [first], { frame_name: text(name) }],
    [at(`merge_${value}`), 'Merge', [at(`enter_${value}`), at(`back_${value}`)]],
    [at(`switch_${value}`), 'Switch', [at(`merge_${value}`), at('go')]],
    [at(value), 'Identity', [at(`switch_${value}:1`)]],
    [at(`back_${value}`), 'NextIteration', [next]],
  ];
  return [
    ...Object.entries({ zero: 0, one: 1, limit }).map(([node, value]) => constant(at(node), [], [value])),
    ...variable('i', at('zero'), at('count')),
    ...variable('x', from, at('next')),
    [at('count'), 'Add', [at('i'), at('one')]],
    [at('test'), compared, [at('merge_i'), at('limit')]],
    [at('go'), 'LoopCond', [at('test')]],
    ...(body ?? [[at('next'), 'Add', [at('x'), at('x')]]]),
    [name, 'Exit', [at('switch_x')]],
  ];
}

function nestedLoops(depth) {
  return Array.from({ length: depth }, (_, level) => {
    const body = level + 1 < depth ? [[`l${level}/next`, 'Identity', [`l${level + 1}`]]] : undefined;
    return loop(`l${level}`, level > 0 ? `l${level - 1}/x` : 'x', { limit: 2, body });
  }).flat();
}

test.each([
  ['a cycle', [['a', 'Identity', ['b']], ['b', 'Add', ['a', 'x']], ['y', 'Relu', ['b']]], 'INVALID_MODEL', /cycle/],
  ['a dangling name', [['y', 'Add', ['x', 'gone']]], 'INVALID_MODEL', /'gone'/],
  ['a name used twice', [['x', 'Relu', ['x']]], 'INVALID_MODEL', /same name/],
  ['no outputs', [], 'INVALID_MODEL', /no outputs/],
  ['an output that a node lacks', [['y', 'Relu', ['x:3']]], 'UNSUPPORTED', /output 3 of 'x'/],
  ['too few inputs', [['y', 'Mul', ['x']]], 'INVALID_MODEL', /Mul node 'y'/],
  ['a constant of 100 GB', added(constant('c', [25e3, 1e6])), 'LIMIT', /Const node 'c'/],
  ['a fill of more elements than 32 bits count', [constant('dims', [2], [2 ** 29, 6]), constant('zero', []), ...added(['c', 'Fill', ['dims', 'zero']])], 'LIMIT', /Fill node 'c'/],
  ['dims that overflow', added(constant('c', [2 ** 40, 2 ** 40])), 'LIMIT', /Const node 'c'/],
  ['a negative dim', added(constant('c', [-3])), /INVALID/, /Const node 'c'/],
  ['too many axes', added(constant('c', Array(40).fill(1))), 'LIMIT', /axes/],
  ['too many values', added(constant('c', [1], [1, 2])), 'INVALID_MODEL', /do not fit/],
  ['too few bytes', added(constant('c', [4], [], [[4, 'abc']])), 'INVALID_MODEL', /3 bytes/],
  ['a stride of zero', convolution({ strides: list([1, 0, 1, 1]) }), 'INVALID_MODEL', /Conv2D node 'y'/],
  ['too few strides', convolution({ strides: list([1]) }), 'INVALID_MODEL', /strides/],
  ['an attribute of the wrong type', convolution({ padding: integer(1) }), 'INVALID_MODEL', /padding/],
  ['a billion outputs', [['y', 'Unpack', ['x'], { num: integer(1e9) }]], 'LIMIT', /outputs/],
  ['a loop of two billion turns', loop('y', 'x', { limit: 2e9 }), 'LIMIT', /./],
  ['a loop that does not count', loop('y', 'x', { compared: 'NotEqual' }), 'UNSUPPORTED', /counts up/],
  ['a loop that reads its own result', loop('a', 'x', { body: [['a/next', 'Relu', ['a']]] }).concat([['y', 'Relu', ['a']]]), 'INVALID_MODEL', /cycle/],
  ['a loop that is read from outside', [...loop('y', 'x'), ['z', 'Relu', ['y/next']]], 'INVALID_MODEL', /inside a loop/],
  ['loops nested 200 deep', nestedLoops(200), 'LIMIT', /nested/],
])('%s is refused', async (_, nodes, code, message) => {
  await expect(run(nodes)).rejects.toMatchObject({
    code: expect.stringMatching(code),
    message: expect.stringMatching(message),
  });
}); // prettier-ignore

test('the loops above run when nothing is wrong with them', async () => {
  expect((await run(nestedLoops(2))).l0.data[0]).toBe(16);
});

test('a chain of 30,000 nodes, written last to first, needs no stack', async () => {
  const chain = Array.from({ length: 3e4 }, (_, i) => [`n${i}`, 'Identity', [i + 1 < 3e4 ? `n${i + 1}` : 'x']]);
  expect((await run(chain)).n0.dims).toEqual(DIMS);
});

test.each(fixtureNames)('damage to %s gives a result or a plain error, and harms no other model', async (name) => {
  const { bytes, inputs, outputs, axis } = readFixture(name);
  const [intact, random] = [await loadModel(bytes), createRandom(bytes.length)];
  for (let turn = 0; turn < Number(process.env.MUTATIONS ?? 25); turn++) {
    const damaged = Uint8Array.from(random.chance(0.1) ? bytes.subarray(0, random.integer(0, bytes.length)) : bytes);
    // Damage to a name is caught at once, so it goes to the small numbers: tags, lengths, dims and attributes.
    const numbers = [...damaged.keys()].filter((at) => damaged[at] < 8 || damaged[at] > 127);
    damaged[random.pick(numbers)] = random.pick([0, 1, 2, 3, 5, 127, 255]);
    let model;
    try {
      model = await loadModel(damaged);
      model.run(inputs);
      if (axis.x !== undefined) model.pulsify({ axis }).dispose();
    } catch (error) {
      if (!(error instanceof PulsifyError) || error.code === 'INTERNAL') throw error;
    }
    model?.dispose();
  }
  expectAllClose(intact.run(inputs), outputs);
});

test('a state with no elements is carried like any other', async () => {
  const nodes = [placeholder('x', [2]), placeholder('h', [1, 0]), ['y', 'Neg', ['x']], ['next', 'Neg', ['h']]];
  const model = await loadModel(graphOf(nodes));
  const session = model.stepwise({ state: { h: 'next' } }).createSession();
  expect([...session.push({ x: tensor([2, 2], [1, 2, 3, 4]) }).y.data]).toEqual([-1, -2, -3, -4]);
  model.dispose();
});
