import { encode } from 'wav-encoder';
import { find } from './dom.js';
import type { Studio } from './studio.js';

/** A recording is held in memory, so it ends by itself after this long. */
const MOST_SECONDS = 600;

/** Records what a studio puts out, and returns a function that ends the recording and offers it as a WAV file. */
export function record(studio: Studio): () => void {
  const [button, link] = [find('#record'), find<HTMLAnchorElement>('#download')];
  const { sampleRate } = studio.context;
  const chunks: Float32Array[] = [];
  let length = 0;

  const finish = () => {
    if (studio.onOutput !== collect) return;
    studio.onOutput = undefined;
    Object.assign(button, { ariaPressed: 'false', textContent: 'Record' });
    const samples = new Float32Array(length);
    chunks.reduce((offset, chunk) => (samples.set(chunk, offset), offset + chunk.length), 0);
    URL.revokeObjectURL(link.href);
    link.href = URL.createObjectURL(
      new Blob([encode.sync({ sampleRate, channelData: [samples] })], { type: 'audio/wav' }),
    );
    Object.assign(link, { hidden: false, textContent: `Download ${(length / sampleRate).toFixed(1)} s` });
  };
  const collect = (samples: Float32Array) => {
    chunks.push(samples);
    length += samples.length;
    button.textContent = `Recording ${Math.floor(length / sampleRate)} s`;
    if (length >= MOST_SECONDS * sampleRate) finish();
  };
  studio.onOutput = collect;
  button.ariaPressed = 'true';
  return finish;
}
