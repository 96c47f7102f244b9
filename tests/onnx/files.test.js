// Model files that are untidy but valid, that are broken, and that are no models at all.
import { loadModel } from 'pulsify';
import { dataType, onnx, onnxModel } from '../support/onnx.js';
import { createRandom } from '../support/random.js';
import { tensor } from '../support/tensors.js';

const { AttributeType } = onnx.AttributeProto;
const x = tensor([3], [-1, 2, 3]);
const port = (name, type = 'float32') => ({ name, type: { tensorType: { elemType: dataType(type) } } });
const node = (opType, input, output, more) => ({ opType, name: output, input, output: [output], ...more });
const weights = (more) => ({ name: 'w', dims: [3], dataType: dataType('float32'), floatData: [10, 20, 30], ...more });

/** A model from x to y. */
function modelOf(graph, { opset = 19, ...more } = {}) {
  const opsetImport = [{ version: opset }, { domain: 'local', version: 1 }];
  const model = { irVersion: 10, opsetImport, graph: { input: [port('x')], output: [port('y')], ...graph }, ...more };
  return new Uint8Array(onnx.ModelProto.encode(model).finish());
}

const addWeights = (more) => modelOf({ node: [node('Add', ['x', 'w'], 'y')], initializer: [weights(more)] });
const call = (name, input, output, more) => node(name, [input], output, { domain: 'local', ...more });
const functionOf = (name, nodes) => ({
  name,
  domain: 'local',
  input: ['a'],
  output: ['b'],
  node: nodes,
  opsetImport: [{ version: 19 }],
});
const unary = (build) => onnxModel((g) => ({ y: build(g, g.input('x', [3])) }));

async function run(bytes, options, inputs = { x }) {
  const model = await loadModel(bytes, options);
  try {
    return [...model.run(inputs).y.data];
  } finally {
    model.dispose();
  }
}

const expectError = (bytes, code, message, more) =>
  expect(run(bytes)).rejects.toMatchObject({ code, message: expect.stringMatching(message), ...more });

describe('untidy files', () => {
  test('nodes may be in any order, and those that nothing needs may be unknown', async () => {
    const nodes = [node('Neg', ['a'], 'y'), node('Unheard', ['x'], 'b'), node('Relu', ['x'], 'a')];
    expect(await run(modelOf({ node: nodes }))).toEqual([-0, -2, -3]);
  });

  test('an initializer that is listed as an input is no input', async () => {
    const bytes = modelOf({
      input: [port('w'), port('x')],
      node: [node('Add', ['x', 'w'], 'y')],
      initializer: [weights()],
    });
    expect((await loadModel(bytes)).inputs.map(({ name }) => name)).toEqual(['x']);
    expect(await run(bytes)).toEqual([9, 22, 33]);
  });

  test('a negative dim is open, and the declared dims of an output do not count', async () => {
    expect(await run(onnxModel((g) => ({ y: g.declare(g.Abs(g.input('x', [-1])), 'float32', [7, 7]) })))).toEqual([
      1, 2, 3,
    ]);
  });

  test.each([
    ['float16', 10, [0xbe00, 0x0400, 0x7bff], [-1.5, 2 ** -14, 65504]],
    ['bfloat16', 16, [0xbfc0, 0x4049, 0x7f80], [-1.5, 3.140625, Infinity]],
    ['float8 e4m3fn', 17, [0xbc, 0x01, 0x7e], [-1.5, 2 ** -9, 448]],
    ['float8 e5m2fnuz', 20, [0xc2, 0x80, 0x7f], [-1.5, NaN, 57344]],
    ['int4', 22, [0x78, 0x0f], [-8, 7, -1]],
    ['float4', 23, [0x7b, 0x01], [-1.5, 6, 0.5]],
    ['uint2', 25, [0b100111], [3, 1, 2]],
  ])('%s weights are widened', async (_, type, int32Data, expected) => {
    const cast = node('Cast', ['w'], 'y', { attribute: [{ name: 'to', i: 1 }] });
    expect(
      await run(modelOf({ node: [cast], initializer: [weights({ dataType: type, floatData: [], int32Data })] })),
    ).toEqual(expected);
  });

  test.each([
    ['float16', 10, [2049, 2051, 70000], [2048, 2052, Infinity]],
    ['bfloat16', 16, [257, 259, -1.00390625], [256, 260, -1]],
    ['float8 e4m3fn', 17, [17, 19, -1000], [16, 20, -448]],
    ['int4', 22, [7, 8, -9], [7, -8, 7]],
  ])('a Cast to %s rounds', async (_, to, values, expected) => {
    expect(
      await run(
        unary((g, y) => g.Cast(g.Cast(y, { to }), { to: 1 })),
        {},
        { x: tensor([3], values) },
      ),
    ).toEqual(expected);
  });

  test('sparse weights', async () => {
    const indices = { dims: [1], dataType: dataType('int64'), int64Data: [2] };
    const sparseInitializer = [{ values: weights({ dims: [1], floatData: [5] }), indices, dims: [3] }];
    expect(await run(modelOf({ node: [node('Add', ['x', 'w'], 'y')], sparseInitializer }))).toEqual([-1, 2, 8]);
  });

  test('local functions pass their attributes on', async () => {
    const alpha = (more) => ({ attribute: [{ name: 'alpha', type: AttributeType.FLOAT, ...more }] });
    const functions = [
      functionOf('Outer', [call('Inner', 'a', 'b', alpha({ refAttrName: 'alpha' }))]),
      functionOf('Inner', [node('LeakyRelu', ['a'], 'b', alpha({ refAttrName: 'alpha' }))]),
    ];
    const nodes = [call('Outer', 'x', 'h', alpha({ f: 0.5 })), call('Outer', 'h', 'y', alpha({ f: 0.25 }))];
    expect(await run(modelOf({ node: nodes }, { functions }))).toEqual([-0.125, 2, 3]);
  });

  test('a cut drops what lies before it', async () => {
    const bytes = modelOf({ node: [node('Unheard', ['x'], 'inner'), node('Abs', ['inner'], 'y')] });
    expect(await run(bytes, { inputs: ['inner'] }, { inner: x })).toEqual([1, 2, 3]);
    await expect(run(bytes, { inputs: ['nowhere'] })).rejects.toMatchObject({ code: 'INVALID_INPUT' });
  });

  test('a chain of 100,000 nodes, listed backwards', async () => {
    const name = (i) => (i === 0 ? 'x' : i === 100_000 ? 'y' : `v${i}`);
    const nodes = Array.from({ length: 100_000 }, (_, i) => node('Identity', [name(i)], name(i + 1)));
    expect(await run(modelOf({ node: nodes.reverse() }))).toEqual([-1, 2, 3]);
  });
});

describe('broken models', () => {
  test.each([
    ['a cycle', modelOf({ node: [node('Neg', ['y'], 'a'), node('Abs', ['a'], 'y')] }), /cycle/],
    ['a dangling name', modelOf({ node: [node('Neg', ['ghost'], 'y')] }), /Neg node 'y'.*'ghost'/],
    ['an output that nothing makes', modelOf({ node: [] }), /output 'y'/],
    [
      'a name defined twice',
      modelOf({ node: [node('Neg', ['x'], 'y'), node('Abs', ['x'], 'y')] }),
      /defined elsewhere/,
    ],
    ['a missing operand', modelOf({ node: [node('Add', ['x'], 'y')] }), /input 1/],
    ['too little data', addWeights({ dims: [4] }), /'w' has 12 bytes.*\[4\]/],
    ['dims past 32 bits', addWeights({ dims: [2 ** 32 + 3] }), /'w' has 12 bytes/],
    ['a negative dim', addWeights({ dims: [-3] }), /'w' has dims/],
    ['an attribute of the wrong type', unary((g, y) => g.Softmax(y, { axis: 'last' })), /'axis' must be an integer/],
    ['an unknown choice', unary((g, y) => g.Pad(y, [1, 1], { mode: 'mirror' })), /'mirror'.*reflect/],
    [
      'a stride of zero',
      unary((g, y) => g.MaxPool(g.Reshape(y, [1, 1, 3]), { kernel_shape: [1], strides: [0] })),
      /MaxPool/,
    ],
    [
      'a Loop with more outputs than its body',
      unary((g) => {
        const body = g.subgraph((b) => (b.input('turn', [], 'int64'), { goes: b.input('going', [], 'bool') }));
        return g.Loop(3n, null, { body });
      }),
      /too few outputs/,
    ],
    [
      'statistics of a scalar',
      unary((g, y) => g.BatchNormalization(g.ReduceSum(y, { keepdims: 0 }), y, y, y, y, { training_mode: 1 })),
      /scalar/,
    ],
    ['a bad equation', unary((g, y) => g.Einsum(y, { equation: 'i->j' })), /no equation/],
    [
      'a function that calls itself',
      modelOf({ node: [call('F', 'x', 'y')] }, { functions: [functionOf('F', [call('F', 'a', 'b')])] }),
      /calls itself/,
    ],
  ])('%s', (_, bytes, message) => expectError(bytes, 'INVALID_MODEL', message));

  test.each([
    ['GatherND', (g, y) => g.GatherND(g.Expand(y, [4, 3]), g.Cast(g.Slice(y, [1], [3]), { to: dataType('int64') }))],
    ['ScatterND', (g, y) => g.ScatterND(y, g.Cast(g.Unsqueeze(y, [1]), { to: dataType('int64') }), y)],
  ])('an index out of range in %s', (op, build) => expectError(unary(build), 'INVALID_INPUT', /index/, { op }));

  test('one message lists every missing operator', () => {
    const nodes = [
      node('Unheard', ['x'], 'a'),
      node('Scaler', ['a'], 'b', { domain: 'ai.onnx.ml' }),
      node('Unheard', ['b'], 'y'),
    ];
    return expectError(modelOf({ node: nodes }), 'UNSUPPORTED', /Unheard \(node 'a' and 1 more\), ai.onnx.ml.Scaler/);
  });

  test('an opset from the future', () =>
    expectError(modelOf({ node: [node('Abs', ['x'], 'y')] }, { opset: 99 }), 'UNSUPPORTED', /opset 99/));

  test('a file that is cut off anywhere', async () => {
    const bytes = unary((g, y) => g.Add(y, g.weights([3])));
    for (let length = 0; length < bytes.length; length++)
      await expectError(bytes.slice(0, length), 'INVALID_MODEL', /./);
  });

  test('damaged bytes give a result or an error of ours', async () => {
    const bytes = onnxModel((g) => {
      const y = g.Conv(g.Reshape(g.input('x', [3]), [1, 1, 3]), g.weights([2, 1, 2]), { pads: [1, 0], strides: [1] });
      const state = g.GRU(y, g.weights([1, 3, 3]), g.weights([1, 3, 1]), { hidden_size: 1, linear_before_reset: 1 });
      return {
        y: g.Resize(g.Slice(g.Pad(state, [0, 0, 1, 0, 0, 0, 0, 1]), [1], [3], [2]), null, tensor([4], [1, 1, 2, 1])),
      };
    });
    const random = createRandom(1);
    for (let trial = 0; trial < 500; trial++) {
      const damaged = bytes.with(
        random.integer(0, bytes.length - 1),
        random.pick([0, 1, 2, 127, 255, random.integer(0, 255)]),
      );
      const outcome = await loadModel(damaged)
        .then((model) => (model.run({ x }), model.dispose()))
        .catch((error) => error);
      if (outcome) expect(outcome).toMatchObject({ name: 'PulsifyError', code: expect.not.stringMatching('INTERNAL') });
    }
  });
});

describe('limits', () => {
  test('a constant of 100 GB', () =>
    expectError(
      unary((g) => g.ConstantOfShape([25e9])),
      'LIMIT',
      /./,
    ));

  test('an endless Loop', () => {
    const endless = (g, y) => {
      const body = g.subgraph((b) => {
        b.input('turn', [], 'int64');
        return {
          goes: b.declare(b.Identity(b.input('going', [], 'bool')), 'bool'),
          next: b.Sin(b.input('state', [3])),
        };
      });
      return g.Loop(null, null, y, { body });
    };
    return expectError(unary(endless), 'LIMIT', /has not ended/, { op: 'Loop' });
  });

  test('subgraphs nested 10,000 deep', () => {
    const varint = (n) => (n < 128 ? [n] : [(n & 127) | 128, ...varint(n >> 7)]);
    // From the inside out: a graph is field 6 of an attribute, which is field 5 of a node, which is field 1 of a graph.
    const fields = [...Array.from({ length: 30_001 }, (_, i) => [1, 6, 5][i % 3]), 7];
    let size = 0;
    const headers = fields.map((field) => {
      const header = [(field << 3) | 2, ...varint(size)];
      size += header.length;
      return header;
    });
    return expectError(new Uint8Array([8, 10, ...headers.reverse().flat()]), 'LIMIT', /nested/);
  });

  test('functions that double at each of 30 levels', () => {
    const twice = (i) => (i ? [call(`F${i - 1}`, 'a', 'h'), call(`F${i - 1}`, 'h', 'b')] : [node('Neg', ['a'], 'b')]);
    const functions = Array.from({ length: 30 }, (_, i) => functionOf(`F${i}`, twice(i)));
    return expectError(modelOf({ node: [call('F29', 'x', 'y')] }, { functions }), 'LIMIT', /functions written out/);
  });
});

test.each([
  ['version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n', 'INVALID_MODEL', /Git LFS pointer/],
  ['<!DOCTYPE html><html><body>Not found</body></html>', 'INVALID_MODEL', /HTML page/],
  ['\n\n  <html lang="en">', 'INVALID_MODEL', /HTML page/],
  ['\x14\0\0\0ORTM\0\0\0\0', 'UNSUPPORTED', /\.ort format/],
  ['\x08\0\0\0ORTM\0\0\0\0', 'UNSUPPORTED', /\.ort format/],
  ['\x1c\0\0\0TFL3\0\0\0\0', 'UNSUPPORTED', /\.tflite/],
  [`PK\x03\x04${'\0'.repeat(26)}model/data.pkl`, 'UNSUPPORTED', /PyTorch/],
  ['\x80\x02\x8a\x0al\xfc\x9cF', 'UNSUPPORTED', /PyTorch/],
  ['just some words', 'INVALID_MODEL', /neither/],
])('%j is named for what it is', (start, code, message) => expectError(Buffer.from(start, 'latin1'), code, message));
