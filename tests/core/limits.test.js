import { readFileSync } from 'node:fs';
import { loadModel } from 'pulsify';
import { expectError } from '../support/errors.js';
import { isolated } from '../support/isolated.js';
import { onnx, onnxModel } from '../support/onnx.js';
import { tensor } from '../support/tensors.js';
import { mixer } from './models.js';

const x = tensor([1], 1);
const yes = tensor([], 1, 'bool');

/** Built from the inside out as bytes, since an encoder would recurse as deep as the model nests. */
function nestedIfs(depth) {
  const wrap = (field, ...parts) => {
    const length = [];
    const body = Buffer.concat(parts);
    for (let rest = body.length; length.length === 0 || rest > 0; rest >>= 7)
      length.push((rest & 127) | (rest > 127 ? 128 : 0));
    return Buffer.concat([Buffer.of((field << 3) | 2, ...length), body]);
  };
  const encode = (type, message) => type.encode(message).finish();
  const leaf = { node: [{ opType: 'Identity', input: ['x'], output: ['y'] }], output: [{ name: 'y' }] };
  const branch = (name, g) => ({ name, type: onnx.AttributeProto.AttributeType.GRAPH, g });
  const node = encode(onnx.NodeProto, {
    opType: 'If',
    input: ['yes'],
    output: ['y'],
    attribute: [branch('else_branch', leaf)],
  });
  const attribute = encode(onnx.AttributeProto, branch('then_branch'));
  const nodeAround = (graph) => wrap(1, node, wrap(5, attribute, wrap(6, graph)));
  const output = encode(onnx.GraphProto, { output: leaf.output });
  let graph = encode(onnx.GraphProto, leaf);
  for (let level = 1; level < depth; level++) graph = Buffer.concat([nodeAround(graph), output]);

  const { graph: outer, ...model } = onnx.ModelProto.decode(onnxModel((g) => ({ y: g.Identity(g.input('x', [1])) })));
  const initializer = [{ name: 'yes', dataType: onnx.TensorProto.DataType.BOOL, rawData: yes.data }];
  const rest = encode(onnx.GraphProto, { ...outer, node: [], initializer });
  return Buffer.concat([encode(onnx.ModelProto, model), wrap(7, nodeAround(graph), rest)]);
}

const around = (build) => onnxModel((g) => ({ y: build(g, g.input('x', [1])) }));

const GREEDY = {
  'a constant of 100 GB': around((g, x) => g.Add(x, g.ConstantOfShape([25_000, 1_000_000]))),
  'dims whose product wraps': around((g, x) => g.Expand(x, [2 ** 32, 2 ** 32])),
  'a dim past 32 bits': around((g, x) => g.Tile(x, [2 ** 32 + 1])),
  'an output of 5 GB that is only a view': around((g, x) => g.Expand(x, [35_000, 35_000])),
  'a range of 10^12': around((g, x) => g.Add(x, g.Range(0, 1e12, 1))),
  'padding of 10^10': around((g, x) => g.Pad(x, [0, 1e10])),
  'a transposed convolution that crops by -2^63': around((g, x) =>
    g.ConvTranspose(g.Reshape(x, [1, 1, 1]), g.weights([1, 1, 3]), { strides: [2], pads: [0, -(2 ** 63)] }),
  ),
  'a sequence of a million parts': around((g, x) =>
    g.ConcatFromSequence(g.SplitToSequence(g.Expand(x, [1e6])), { axis: 0 }),
  ),
  'a rank of 100': around((g, x) => g.Reshape(x, Array(100).fill(1))),
  'an endless Loop': around((g, x) => {
    const body = g.subgraph((g) => {
      g.input('turn', [], 'int64');
      const [go, value] = [g.input('go', [], 'bool'), g.input('value', [1])];
      return { again: go, next: g.Neg(value) };
    });
    return g.Loop(null, yes, x, { body });
  }),
  'subgraphs nested 10,000 deep': nestedIfs(10_000),
};

test.each(Object.entries(GREEDY))('%s is a LIMIT, before any memory is taken', (_, bytes) => {
  const { outcome, memory } = isolated(
    async ({ loadModel }, { bytes, x }, memoryBytes) => {
      const outcome = await loadModel(bytes)
        .then((model) => model.run({ x }) && 'ran')
        .catch(({ code, message }) => `${code}: ${message}`);
      return { outcome, memory: memoryBytes() };
    },
    { bytes, x },
  );
  expect(outcome).toMatch(/^LIMIT/);
  expect(memory).toBeLessThan(64e6);
});

test('subgraphs nested as deep as exporters go run', async () => {
  expect((await loadModel(nestedIfs(20))).run({ x }).y).toEqual(x);
});

test('an input with too many axes is a LIMIT', async () => {
  const [model, a] = [await loadModel(mixer), tensor(Array(40).fill(1), 1)];
  await expectError(() => model.run({ a, b: x }), 'LIMIT', '40 axes');
});

test('docs/limits.md has every limit of the engine', () => {
  const read = (file) => readFileSync(new URL(`../../${file}`, import.meta.url), 'utf8');
  const names = (text) => [...new Set(text.match(/\bk[A-Z]\w+/g))].sort();
  expect(names(read('docs/limits.md'))).toEqual(names(read('engine/base/limits.h')));
});
