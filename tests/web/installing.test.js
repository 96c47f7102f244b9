// The packed package in users' sites: under a sub-path and a strict content security policy, with no asset copied.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { openPage, projectRoot, serve } from '../support/browser.js';
import { STRICT, useSite } from './site.js';

/* global kit */
const site = useSite();
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'pulsify-'));
const installed = path.join(folder, 'node_modules', 'pulsify');
const run = (program, args, cwd = folder) => promisify(execFile)(program, args, { cwd });
const node = (program) => run(process.execPath, ['--input-type=module', '--eval', program]);
const write = (file, text) => fs.writeFileSync(path.join(folder, file), text);
const app = fs.readFileSync(new URL('app.js', import.meta.url), 'utf8');
const pageWith = (script) => `<!doctype html><title></title><script type="module" src="${script}"></script>`;
const tool = (name) => JSON.stringify(new URL(`../../node_modules/${name}`, import.meta.url));

beforeAll(async () => {
  const { stdout } = await run(
    'npm',
    ['pack', '--ignore-scripts', '--silent', '--pack-destination', folder],
    projectRoot,
  );
  fs.mkdirSync(installed, { recursive: true });
  await run('tar', ['-xzf', stdout.trim().split('\n').at(-1), '--strip-components=1', '-C', installed]);
  write('package.json', '{ "type": "module" }');
  write('app.js', app);
  write('favicon.ico', '');
});
afterAll(() => fs.rmSync(folder, { recursive: true }));

async function expectToPlay(root, file) {
  const server = await serve({ '/some/where/': path.join(folder, root) }, { headers: STRICT });
  await expectToPlayAt(`${server.url}some/where/${file}`).finally(server.close);
}

async function expectToPlayAt(url) {
  const page = await openPage(site.browser, url);
  try {
    while ((await page.title()) === '' && page.errors.length === 0) await page.waitForTimeout(100);
    expect([await page.title(), ...page.errors]).toEqual(['played in worklet and worker']);
  } finally {
    await page.close();
  }
}

test('a production build by Vite plays', async () => {
  write('index.html', pageWith('./app.js'));
  const { stderr } = await node(`
    const { build } = await import(${tool('vite/dist/node/index.js')});
    await build({ base: '/some/where/', logLevel: 'warn', build: { outDir: 'vite' } });`);
  expect(stderr).toBe('');
  await expectToPlay('vite', 'index.html');
}, 120_000);

test("Vite's development server plays", async () => {
  write('index.html', pageWith('./app.js'));
  const program = `
    const { createServer } = await import(${tool('vite/dist/node/index.js')});
    const server = await createServer({ logLevel: 'silent', server: { host: '127.0.0.1', port: 0 } });
    console.log((await server.listen()).resolvedUrls.local[0]);`;
  const child = spawn(process.execPath, ['--input-type=module', '--eval', program], { cwd: folder });
  await once(child.stdout, 'data')
    .then((url) => expectToPlayAt(String(url).trim()))
    .finally(() => child.kill());
}, 120_000);

test('a production build by webpack plays', async () => {
  const { stdout } = await node(`
    const { default: webpack } = await import(${tool('webpack/lib/index.js')});
    const options = { mode: 'production', entry: './app.js', output: { path: process.cwd() + '/webpack' }, performance: false };
    webpack(options, (error, stats) => process.stdout.write(String(error ?? stats.toString('errors-warnings'))));`);
  expect(stdout).toBe('webpack compiled successfully');
  write('webpack/index.html', pageWith('./main.js'));
  await expectToPlay('webpack', 'index.html');
}, 120_000);

test('a plain module script plays', async () => {
  write('plain.js', app.replace('pulsify/web', './node_modules/pulsify/dist/web/index.js'));
  write('plain.html', pageWith('./plain.js'));
  await expectToPlay('.', 'plain.html');
});

test('a server that renders pages can import it', async () => {
  const { stdout } = await node(`console.log(typeof (await import('pulsify/web')).PulsifyNode.create)`);
  expect(stdout).toBe('function\n');
});

test('the worklet can come from elsewhere, and the engine from a compiled module', async () => {
  const requests = [];
  site.page.on('request', (request) => requests.push(path.basename(request.url())));
  const thread = await site.page.evaluate(async () => {
    kit.configure({ wasm: await WebAssembly.compileStreaming(fetch('/project/dist/core/wasm/pulsify.wasm?mine')) });
    const options = { thread: 'worker', workletUrl: '/project/dist/web/worklet.js?mine' };
    return (await kit.PulsifyNode.create(new AudioContext(), 'denoise', options)).thread;
  });
  expect(thread).toBe('worker');
  expect(new Set(requests)).toEqual(new Set(['pulsify.wasm?mine', 'denoise.onnx', 'worklet.js?mine']));
});
