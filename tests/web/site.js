// A browser and a server for the tests of one file. Pages get the built package, with page.js as `globalThis.kit`.
import path from 'node:path';
import { launchBrowser, openPage, projectRoot, serve } from '../support/browser.js';

export const SAMPLE = path.join(projectRoot, 'assets', 'sample.wav');
export const STRICT = { 'content-security-policy': "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'" };

/** Opens a page with the kit in it. `prepare` gets the page before any module is loaded. */
export async function openKit(browser, server, prepare) {
  const page = await openPage(browser, server.url);
  await prepare?.(page);
  await page.evaluate(async () => void (globalThis.kit = await import('/project/tests/web/page.js')));
  return page;
}

/** Gives each test a `site.page`, new unless `sharesPage`, and fails a test that leaves an error in its console. */
export function useSite({ sharesPage, launch = () => launchBrowser({ microphone: SAMPLE }) } = {}) {
  const site = {};
  beforeAll(async () => {
    [site.browser, site.server] = await Promise.all([
      launch(),
      serve({ '/project/': projectRoot }, { headers: STRICT }),
    ]);
  });
  beforeEach(async () => {
    if (!site.page || !sharesPage) site.page = await openKit(site.browser, site.server);
  });
  afterEach(async () => {
    if (!sharesPage) await site.page.close();
    expect(site.page.errors.splice(0)).toEqual([]);
  });
  afterAll(async () => {
    site.server.close();
    await site.browser.close();
  });
  return site;
}
