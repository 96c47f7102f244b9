import { firefox } from 'playwright-core';
import which from 'which';
import { enhance, expectDelayed, noise } from './models.js';
import { useSite } from './site.js';

/* global kit */
const executablePath = which.sync('firefox', { nothrow: true }) ?? which.sync('firefox-esr', { nothrow: true });
const firefoxUserPrefs = {
  'media.autoplay.default': 0,
  'media.navigator.streams.fake': true,
  'media.navigator.permission.disabled': true,
  'network.dns.disabled': true,
};

(executablePath ? describe : describe.skip)('in Firefox', () => {
  const site = useSite({ launch: () => firefox.launch({ channel: 'moz-firefox', executablePath, firefoxUserPrefs }) });

  test.each([44100, 48000])('the node renders what Node computes at %i Hz', async (sampleRate) => {
    const input = noise(sampleRate);
    const job = { model: 'denoise', input: [input], sampleRate };
    const { channels, delay } = await site.page.evaluate((job) => kit.render(job), job);
    expectDelayed(channels[0], await enhance('denoise', input, sampleRate), delay);
  });

  test.each(['worklet', 'worker'])('the %s plays the microphone', async (thread) => {
    const job = { model: 'denoise', options: { thread, headroom: 0.75 }, seconds: 1.5 };
    const { dry, wet, delay, sampleRate } = await site.page.evaluate((job) => kit.playLive(job), job);
    expectDelayed(wet, await enhance('denoise', dry, sampleRate), delay);
  });
});
