// What the tests of pulsify/node, the command and the examples share.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { onnxModel } from '../support/onnx.js';
import { randomTensor } from '../support/tensors.js';

export const inProject = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const fixture = (name) => inProject(`tests/node/fixtures/${name}`);

/** A folder that is empty in each test. The result turns names into paths in it. */
export function useFolder() {
  let folder;
  beforeEach(() => (folder = mkdtempSync(join(tmpdir(), 'pulsify-'))));
  afterEach(() => rmSync(folder, { recursive: true, force: true }));
  const at = (name = '') => join(folder, name);
  at.write = (name, bytes) => {
    mkdirSync(dirname(at(name)), { recursive: true });
    writeFileSync(at(name), bytes);
    return at(name);
  };
  /** Every file below `name`, hidden ones too. */
  at.list = (name) =>
    readdirSync(at(name), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => relative(at(name), join(entry.parentPath, entry.name)))
      .sort();
  return at;
}

export const noise = (length, seed) => randomTensor([length], { seed, range: [-0.5, 0.5] }).data;

export const largestDifference = (a, b) =>
  a.length === b.length ? a.reduce((most, value, i) => Math.max(most, Math.abs(value - b[i])), 0) : Infinity;

/** `bytes` in chunks of `size`. */
export async function* chunked(bytes, size) {
  for (let start = 0; start < bytes.length; start += size) yield bytes.subarray(start, start + size);
}

/** Audio to audio, with memory both ways. */
export const filterModel = onnxModel((g) => ({
  y: g.Tanh(g.Conv(g.input('x', [1, 1, 'T']), g.weights([1, 1, 9]), { pads: [6, 2] })),
}));

/** Audio to two outputs that have a frame every 160 samples, one of them a frame later than the other. */
export const featureModel = (names = ['bands', 'level']) =>
  onnxModel((g) => {
    const bands = g.Conv(g.input('x', [1, 1, 'T']), g.weights([3, 1, 160]), { strides: [160] });
    return { [names[0]]: bands, [names[1]]: g.Sigmoid(g.Conv(bands, g.weights([1, 3, 3]), { pads: [1, 1] })) };
  });

/** A block of 64 samples and a state in; the same out. */
export const stepModel = onnxModel((g) => {
  const state = g.Tanh(g.Add(g.MatMul(g.input('x', [1, 64]), g.weights([64, 8])), g.input('state', [1, 8])));
  return {
    y: g.declare(g.MatMul(state, g.weights([8, 64])), 'float32', [1, 64]),
    state_out: g.declare(state, 'float32', [1, 8]),
  };
});

/** Starts Node on `args`. `done` resolves to its exit status and all that it printed. */
export function startNode(args, options) {
  const child = spawn(process.execPath, args, options);
  child.stdin.on('error', () => {});
  const done = Promise.all([once(child, 'close'), buffer(child.stdout), text(child.stderr)]).then(
    ([[status], bytes, stderr]) => ({
      status,
      bytes,
      stdout: bytes.toString(),
      stderr,
    }),
  );
  return { child, done };
}

export function runNode(args, { input, ...options } = {}) {
  const { child, done } = startNode(args, options);
  child.stdin.end(input);
  return done;
}

export const COMMAND = inProject('dist/cli/main.js');

export const pulsify = (args, options) => runNode([COMMAND, ...args], options);

/** Starts a server script, and resolves once it has printed its address. */
export async function startServer(args) {
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  let printed = '';
  for await (const chunk of child.stdout.iterator({ destroyOnReturn: false })) {
    const [url] = /\w+:\/\/\S+(?=\n)/.exec((printed += chunk)) ?? [];
    if (url) return { url, stop: () => child.kill() };
  }
  throw new Error(`The server ended after printing: ${printed}`);
}

export const models = process.env.PULSIFY_MODELS;
export const testWithWeights = models ? test : test.skip;
