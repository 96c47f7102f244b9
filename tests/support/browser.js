// Headless Chromium and a static server, for the tests and the benchmark.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';
import sirv from 'sirv';
import which from 'which';

export const projectRoot = fileURLToPath(new URL('../..', import.meta.url));

/** The browser in `CHROMIUM`, else one on PATH, else Playwright's own, which is installed on first use. */
function findChromium() {
  const names = ['chromium', 'chromium-browser', 'google-chrome'];
  const found = process.env.CHROMIUM ?? names.map((name) => which.sync(name, { nothrow: true })).find(Boolean);
  if (found) return found;
  if (!existsSync(chromium.executablePath()))
    execFileSync('npx', ['playwright-core', 'install', '--no-shell', 'chromium'], { stdio: 'inherit' });
  return chromium.executablePath();
}

/** Starts Chromium. `microphone` is a WAV file that it plays, in a loop, as its microphone. */
export function launchBrowser({ microphone, args = [] } = {}) {
  return chromium.launch({
    executablePath: findChromium(),
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--no-first-run',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
      '--autoplay-policy=no-user-gesture-required',
      '--use-fake-device-for-media-stream',
      ...(microphone ? ['--use-fake-ui-for-media-stream', `--use-file-for-fake-audio-capture=${microphone}`] : []),
      ...args,
    ],
  });
}

/**
 * Serves on loopback. `routes` maps a path that ends in a slash to a folder, or any path to a request handler.
 * Where nothing else answers it, `/` is an empty page.
 */
export async function serve(routes, { headers = {} } = {}) {
  const handlers = Object.entries(routes)
    .sort(([a], [b]) => b.length - a.length)
    .map(([prefix, target]) => [prefix, typeof target === 'string' ? sirv(target, { dev: true }) : target]);
  const server = createServer((request, response) => {
    for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
    const fallBack = () => {
      const status = { '/': 200, '/favicon.ico': 204 }[request.originalUrl] ?? 404;
      response.writeHead(status, { 'content-type': 'text/html' }).end('<!doctype html><title>pulsify</title>');
    };
    request.originalUrl = request.url;
    const [prefix, handle] = handlers.find(([prefix]) => request.url.startsWith(prefix)) ?? [];
    if (!handle) return fallBack();
    request.url = `/${request.url.slice(prefix.length)}`;
    return handle(request, response, fallBack);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}/`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

/** Opens a URL in a new page, whose `errors` collects uncaught exceptions and console errors. */
export async function openPage(browser, url, options) {
  const page = Object.assign(await browser.newPage(options), { errors: [] });
  page.on('pageerror', (error) => page.errors.push(error.message));
  page.on('console', (message) => message.type() === 'error' && page.errors.push(message.text()));
  await page.goto(url);
  return page;
}
