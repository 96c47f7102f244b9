// Playwright drives only its own build of Firefox, so Puppeteer drives the one that is installed.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import which from 'which';
import { projectRoot, serve } from '../support/browser.js';
import { enhance, expectDelayed, noise } from './models.js';
import { STRICT } from './site.js';

// Node's own loader, because Puppeteer imports its parts on demand.
const puppeteer = process.getBuiltinModule('node:module').createRequire(import.meta.url)('puppeteer-core');
const executablePath = which.sync('firefox', { nothrow: true }) ?? which.sync('firefox-esr', { nothrow: true });
const extraPrefsFirefox = {
  'media.autoplay.default': 0,
  'media.navigator.streams.fake': true,
  'media.navigator.permission.disabled': true,
  'network.dns.disabled': true,
};

const pulseAudio = which.sync('pulseaudio', { nothrow: true });

/** Firefox runs no live context without an output device, so it gets a sound server that discards what it plays. */
async function startSoundServer(folder) {
  const socket = path.join(folder, 'socket');
  const modules = ['module-null-sink', `module-native-protocol-unix auth-anonymous=1 socket=${socket}`];
  const args = ['-n', '--exit-idle-time=-1', '--use-pid-file=no', ...modules.map((module) => `--load=${module}`)];
  const child = spawn(pulseAudio, args, { env: { HOME: folder, XDG_RUNTIME_DIR: folder }, stdio: 'ignore' });
  while (!fs.existsSync(socket) && child.exitCode === null) await setTimeout(50);
  return { child, env: { ...process.env, PULSE_SERVER: `unix:${socket}` } };
}

(executablePath ? describe : describe.skip)('in Firefox', () => {
  let folder, sound, browser, server, page;
  beforeAll(async () => {
    server = await serve({ '/project/': projectRoot }, { headers: STRICT });
    folder = fs.mkdtempSync(path.join(os.tmpdir(), 'pulsify-'));
    sound = pulseAudio && (await startSoundServer(folder));
    const options = { browser: 'firefox', executablePath, extraPrefsFirefox, env: sound?.env, timeout: 120_000 };
    browser = await puppeteer.launch(options);
    page = await browser.newPage();
    await page.goto(server.url);
  }, 150_000);
  afterAll(async () => {
    server.close();
    await browser?.close();
    sound?.child.kill();
    fs.rmSync(folder, { recursive: true, maxRetries: 3 });
  });

  /** Calls a function of page.js. Samples cross as JSON. */
  async function call(name, job) {
    const inPage = async (name, job) => {
      const kit = await import('/project/tests/web/page.js');
      const result = await kit[name]({ ...job, input: job.input?.map((samples) => Float32Array.from(samples)) });
      return JSON.stringify(result, (_, value) => (value instanceof Float32Array ? [...value] : value));
    };
    return JSON.parse(await page.evaluate(inPage, name, job));
  }

  test.each([44100, 48000])('the node renders what Node computes at %i Hz', async (sampleRate) => {
    const input = noise(sampleRate / 2);
    const { channels, delay } = await call('render', { model: 'denoise', input: [[...input]], sampleRate });
    expectDelayed(Float32Array.from(channels[0]), await enhance('denoise', input, sampleRate), delay);
  });

  (pulseAudio ? test : test.skip).each(['worklet', 'worker'])('the %s plays the microphone', async (thread) => {
    const job = { model: 'denoise', options: { thread, headroom: 0.75 }, seconds: 1.5 };
    const { dry, wet, delay, sampleRate } = await call('playLive', job);
    expectDelayed(Float32Array.from(wet), await enhance('denoise', dry, sampleRate), delay);
  });
});
