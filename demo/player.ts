// Keeps one studio going for the current settings: live while playing, and a still of the first seconds while stopped.
import type { Model } from 'pulsify';
import type { NodeOptions } from 'pulsify/web';
import { isAbort } from './dom.js';
import { SPAN, type Lane } from './scope/lane.js';
import { openSource, type Source } from './sources.js';
import { Studio } from './studio.js';

const STILL_RATE = 48000;
/** The scope runs this far behind the clock, in seconds, so that the frames at its right edge have arrived. */
const SCOPE_LAG = 0.1;

/** A model that listens beside the main one, and how to make its lane. */
export interface Analysis {
  id: string;
  model: Model;
  createLane: () => Lane;
}

/** The page's audio. */
export class Player {
  studio?: Studio;
  #main?: [Model, NodeOptions];
  #source: Source = 'clip';
  readonly #analyses: Analysis[] = [];
  #run = new AbortController();
  #feed = new AbortController();
  #speaker?: GainNode;
  #isAudible = true;
  #bypass = false;

  /** `onChange` is called when playing starts or stops. */
  constructor(private readonly onChange: () => void) {
    const draw = () => {
      if (this.studio) this.studio.draw(this.studio.context.currentTime - SCOPE_LAG);
      requestAnimationFrame(draw);
    };
    draw();
  }

  get isPlaying(): boolean {
    return this.studio?.context instanceof AudioContext;
  }

  set bypass(isOn: boolean) {
    this.#bypass = isOn;
    if (this.isPlaying) this.studio!.bypass = isOn;
  }

  set isAudible(isOn: boolean) {
    this.#isAudible = isOn;
    this.#speaker?.gain.setTargetAtTime(Number(isOn), this.#speaker.context.currentTime, 0.01);
  }

  async setModel(model: Model, options: NodeOptions): Promise<void> {
    const previous = this.#main;
    const main = (this.#main = [model, options]);
    try {
      await (this.isPlaying ? this.studio!.load(model, options) : this.stop());
    } catch (error) {
      if (this.#main !== main) throw error;
      if (isAbort(error)) return; // The studio that took over has this model.
      this.#main = previous;
      if (!this.isPlaying) await this.stop();
      throw error;
    }
  }

  async addAnalysis(analysis: Analysis): Promise<void> {
    this.#analyses.push(analysis);
    await (this.isPlaying ? this.studio!.addLane(analysis.id, analysis.model, analysis.createLane()) : this.stop());
  }

  /** Plays a source; by default, the latest. */
  async play(source = this.#source): Promise<void> {
    this.#source = source;
    this.#feed.abort();
    const { signal } = (this.#feed = new AbortController());
    try {
      if (!this.isPlaying) await this.#openLive();
      await this.#connect(source, signal);
    } catch (error) {
      if (!signal.aborted) await this.stop().catch(() => {});
      throw error;
    }
  }

  /** Stops playing, and draws the still. */
  async stop(): Promise<void> {
    this.#feed.abort();
    const context = new OfflineAudioContext(1, (SPAN + 2 * SCOPE_LAG) * STILL_RATE, STILL_RATE);
    const opening = this.#open(context);
    const { signal } = this.#run;
    await opening;
    await this.#connect(this.#source === 'microphone' ? 'clip' : this.#source, signal);
    await context.startRendering();
  }

  async #openLive(): Promise<void> {
    const context = new AudioContext();
    const opening = this.#open(context);
    this.#run.signal.addEventListener('abort', () => void context.close());
    this.#speaker = new GainNode(context, { gain: Number(this.#isAudible) });
    this.studio!.output.connect(this.#speaker).connect(context.destination);
    this.studio!.bypass = this.#bypass;
    await opening;
  }

  /** Replaces the studio at once, and resolves when the new one has its nodes. */
  async #open(context: BaseAudioContext): Promise<void> {
    this.#run.abort();
    this.#run = new AbortController();
    const studio = (this.studio = new Studio(context, this.#run.signal));
    this.#speaker = undefined;
    this.onChange();
    await Promise.all([
      // A model that is chosen meanwhile takes this one's place.
      this.#main && studio.load(...this.#main).catch((error: Error) => isAbort(error) || Promise.reject(error)),
      studio.addSpectrograms(),
      ...this.#analyses.map(({ id, model, createLane }) => studio.addLane(id, model, createLane())),
    ]);
  }

  async #connect(source: Source, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const { context, input } = this.studio!;
    const node = await openSource(source, context, signal);
    node.connect(input);
    signal.addEventListener('abort', () => node.disconnect());
  }
}
