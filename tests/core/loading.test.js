import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { fromPortable, loadModel } from 'pulsify';
import { serve } from '../support/browser.js';
import { expectError } from '../support/errors.js';
import { onnxModel } from '../support/onnx.js';
import { runReference } from '../support/reference.js';
import { expectAllClose, randomTensor, tensor } from '../support/tensors.js';
import { filter, withExternalData } from './models.js';

const x = randomTensor([1, 2, 9]);
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'pulsify é #'));
let expected, server;

function save(name, content) {
  const file = path.join(folder, name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, content);
  return file;
}

/** Saves the model as `name`, and its weights beside it. */
function saveSplit(name, location) {
  const { bytes, data } = withExternalData(filter, location);
  save(path.join(path.dirname(name), location), data);
  return save(name, bytes);
}

const expectFilter = async (model) => expectAllClose((await model).run({ x }), expected);

beforeAll(async () => {
  expected = await runReference(filter, { x });
  save('filter.onnx', filter);
  server = await serve({
    '/files/': (request, response, fallBack) => {
      const file = path.join(folder, decodeURIComponent(request.url));
      return fs.existsSync(file) ? response.end(fs.readFileSync(file)) : fallBack();
    },
    '/zipped': (_, response) => response.setHeader('content-encoding', 'gzip').end(gzipSync(filter)),
    '/stalled': (_, response) => response.write(filter.subarray(0, 10)),
    '/broken': (_, response) => response.setHeader('content-length', 999).write('abc', () => response.destroy()),
    '/huge': (_, response) => response.setHeader('content-length', 2 ** 33).write('abc'),
  });
});

afterAll(() => {
  server.close();
  fs.rmSync(folder, { recursive: true });
});

describe('sources', () => {
  test.each(
    Object.entries({
      'a path': () => path.join(folder, 'filter.onnx'),
      'a relative path': () => path.relative('.', path.join(folder, 'filter.onnx')),
      'a file URL': () => pathToFileURL(path.join(folder, 'filter.onnx')),
      'an http URL': () => `${server.url}files/filter.onnx`,
      'part of a larger buffer': () => Buffer.concat([Buffer.alloc(3), filter, Buffer.alloc(5)]).subarray(3, -5),
      'an ArrayBuffer': () => filter.slice().buffer,
      'a Blob': () => new Blob([filter]),
      'a Response': () => new Response(filter),
    }),
  )('%s loads', (_, source) => expectFilter(loadModel(source())));

  test('progress ends at the size, and has no total when the length is that of compressed bytes', async () => {
    for (const [name, total] of Object.entries({ 'files/filter.onnx': filter.length, zipped: undefined })) {
      const reports = [];
      await loadModel(server.url + name, { onProgress: (...report) => reports.push(report) });
      expect(reports.at(-1)).toEqual([filter.length, total]);
    }
  });

  test('a signal stops a download, with its own reason', async () => {
    const controller = new AbortController();
    const options = { signal: controller.signal, onProgress: () => controller.abort('enough') };
    await expect(loadModel(`${server.url}stalled`, options)).rejects.toBe('enough');
    await expect(loadModel(filter, options)).rejects.toBe('enough');
  });

  test.each([
    ['a missing file', () => path.join(folder, 'absent.onnx'), 'IO', 'absent.onnx'],
    ['a folder', () => folder, 'IO', 'directory'],
    ['a 404', () => `${server.url}absent.onnx`, 'IO', '404'],
    ['a broken connection', () => `${server.url}broken`, 'IO', 'broken'],
    ['a download past the limit', () => `${server.url}huge`, 'LIMIT', 'limit'],
    ['a page in place of the model', () => server.url, 'INVALID_MODEL', 'HTML'],
    ['an empty file', () => new Uint8Array(0), 'INVALID_MODEL', 'empty'],
    ['a file that is cut short', () => filter.subarray(0, filter.length / 2), 'INVALID_MODEL', /cut|damaged/],
    ['a number', () => 7, 'INVALID_INPUT', 'source'],
    ['nothing', () => undefined, 'INVALID_INPUT', 'source'],
  ])('%s is refused, and the next load works', async (_, source, code, word) => {
    await expectError(() => loadModel(source()), code, word);
    await expectFilter(loadModel(filter));
  });

  test('an unknown operator is named', async () => {
    const bytes = onnxModel((g) => ({ y: g.Frobnicate(g.input('x', [1])) }));
    await expectError(() => loadModel(bytes), 'UNSUPPORTED', 'Frobnicate');
  });

  test('the caller may reuse its bytes', async () => {
    const bytes = filter.slice();
    const model = await loadModel(bytes);
    bytes.fill(0);
    await expectFilter(model);
  });
});

describe('what a model says of itself', () => {
  test('inputs, outputs and operators are as the file has them', async () => {
    const model = await loadModel(filter);
    expect(model.inputs).toEqual([{ name: 'x', type: 'float32', dims: [1, 2, 'T'] }]);
    expect(model.outputs).toEqual([{ name: 'y', type: 'float32', dims: [1, 3, 'T'] }]);
    expect(model.operators).toEqual({ Conv: 1, Tanh: 1 });
    expect(model.sampleRate).toBeUndefined();
  });

  test('the sample rate comes from the option, else from the metadata', async () => {
    const bytes = onnxModel((g) => ({ y: g.Relu(g.input('x', ['T'])) }), { metadata: { sample_rate: '8000' } });
    expect((await loadModel(bytes)).sampleRate).toBe(8000);
    expect((await loadModel(bytes, { sampleRate: 44100 })).sampleRate).toBe(44100);
    await expectError(() => loadModel(bytes, { sampleRate: -1 }), 'INVALID_INPUT', 'sampleRate');
  });
});

describe('external data', () => {
  test.each(['filter.onnx.data', './weights/all.bin', 'odd #1 100%?.bin'])(
    '%s is found beside a path or a URL',
    async (location) => {
      await expectFilter(loadModel(saveSplit('split/filter.onnx', location)));
      await expectFilter(loadModel(`${server.url}files/split/filter.onnx`));
      await expectFilter(loadModel(await fetch(`${server.url}files/split/filter.onnx`)));
    },
  );

  test('it can be given by option, and counts in the progress', async () => {
    const { bytes, data } = withExternalData(filter, './w.bin');
    const reports = [];
    const options = { externalData: { 'w.bin': new Blob([data]) }, onProgress: (loaded) => reports.push(loaded) };
    await expectFilter(loadModel(bytes, options));
    expect(reports).toEqual([bytes.length, bytes.length + data.length]);
  });

  test('a missing file is named', async () => {
    const { bytes } = withExternalData(filter, 'lost.bin');
    for (const source of [bytes, save('lost/filter.onnx', bytes), `${server.url}files/lost/filter.onnx`]) {
      await expectError(() => loadModel(source), 'IO', 'lost.bin', 'externalData');
    }
  });

  test('a file that is too short is refused', async () => {
    const { bytes, data } = withExternalData(filter, 'w.bin');
    const externalData = { 'w.bin': data.subarray(0, -4) };
    await expectError(async () => (await loadModel(bytes, { externalData })).run({ x }), 'INVALID_MODEL', 'w.bin');
  });

  test('a location outside the folder is refused, though the file is there', async () => {
    const file = save('outside.bin', withExternalData(filter, '').data);
    const locations = [
      '../outside.bin',
      'a/../../outside.bin',
      '..\\outside.bin',
      file,
      `${server.url}files/outside.bin`,
    ];
    for (const location of locations) {
      const model = save('inside/filter.onnx', withExternalData(filter, location).bytes);
      await expectError(() => loadModel(model), 'INVALID_MODEL', 'outside');
      await expectError(() => loadModel(`${server.url}files/inside/filter.onnx`), 'INVALID_MODEL', 'outside');
    }
  });

  test('a link may lead only to the folder that the model really is in', async () => {
    const { bytes, data } = withExternalData(filter, 'w.bin');
    const model = save('snapshot/filter.onnx', bytes);
    fs.symlinkSync(save('blobs/2', data), path.join(folder, 'snapshot/w.bin'));
    await expectError(() => loadModel(model), 'INVALID_MODEL', 'outside');
    fs.rmSync(model);
    fs.symlinkSync(save('blobs/1', bytes), model);
    await expectFilter(loadModel(model));
  });
});

describe('a portable model', () => {
  test('carries external data and the sample rate, and outlives its source', async () => {
    const model = await loadModel(saveSplit('portable/filter.onnx', 'w.bin'), { sampleRate: 8000 });
    const portable = structuredClone(model.toPortable());
    model.dispose();
    await expectFilter(fromPortable(portable));
    expect(fromPortable(portable).sampleRate).toBe(8000);
    await expectError(() => fromPortable({ bytes: portable.bytes }), 'IO', 'w.bin');
  });

  test('keeps its cut', async () => {
    const bytes = onnxModel((g) => ({ y: g.Neg(g.Exp(g.input('x', [2]), { name: 'inner' })) }));
    const model = fromPortable((await loadModel(bytes, { inputs: ['inner_output_0'] })).toPortable());
    expect(model.run({ inner_output_0: tensor([2], [1, 2]) }).y).toEqual(tensor([2], [-1, -2]));
  });
});
