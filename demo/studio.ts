// The audio graph: input → model → output, with a node on each side that feeds the scope.
import { pipeline, type Model } from 'pulsify';
import { PulsifyNode, type FramesEvent, type NodeOptions, type ReportedOutput } from 'pulsify/web';
import { create, find, format, showProblem } from './dom.js';
import { Heatmap } from './scope/heatmap.js';
import { Range, type Lane } from './scope/lane.js';
import { Trace } from './scope/trace.js';

const MOST_OUTPUT_LANES = 4;
const DECIBELS: [number, number] = [-44, 8];

let spectrogram: Promise<Model> | undefined;

/** The spectrograms are a pulsify model too. */
function loadSpectrogram(): Promise<Model> {
  const sampleRate = 16000;
  return (spectrogram ??= pipeline(
    (p) => ({ mel: p.logMel(p.input('audio'), { sampleRate, nFft: 512, hopLength: 128, nMels: 128 }) }),
    { sampleRate },
  ));
}

/** Everything that plays in one context, until `signal` aborts. The context may be an offline one. */
export class Studio {
  readonly input: GainNode;
  readonly output: GainNode;
  /** Called with the samples of the output. */
  onOutput?: (samples: Float32Array) => void;
  readonly #signal: AbortSignal;
  readonly #lanes = new Map<string, Lane>();
  #node?: PulsifyNode;
  #loading = new AbortController();
  #bypass = false;
  /** The time that the lanes show, unless they have changed since. */
  #drawn?: number;

  constructor(
    readonly context: BaseAudioContext,
    signal: AbortSignal,
  ) {
    this.input = new GainNode(context);
    this.output = new GainNode(context);
    this.#signal = signal;
    signal.addEventListener('abort', () => this.#loading.abort());
    addEventListener('resize', () => (this.#drawn = undefined), { signal });
  }

  set bypass(isOn: boolean) {
    this.#bypass = isOn;
    if (this.#node) this.#node.bypass = isOn;
  }

  async addSpectrograms(): Promise<void> {
    const model = await loadSpectrogram();
    const lane = (id: string) => new Heatmap(find(`#${id} canvas`), new Range(DECIBELS));
    const [, after] = await Promise.all([
      this.#watch(this.input, 'before', model, lane('before')),
      this.addLane('after', model, lane('after'), { reportInput: true }),
    ]);
    after.addEventListener('input', ({ frames }) => this.onOutput?.(frames.data as Float32Array));
  }

  /** Runs another model on the output, and shows its frames. */
  addLane(id: string, model: Model, lane: Lane, options?: NodeOptions): Promise<PulsifyNode> {
    return this.#watch(this.output, id, model, lane, options);
  }

  /** Puts a model between input and output. The one before it plays until this one is ready. */
  async load(model: Model, options: NodeOptions): Promise<void> {
    this.#signal.throwIfAborted();
    this.#loading.abort();
    const { signal } = (this.#loading = new AbortController());
    const node = await PulsifyNode.create(this.context, model, { ...options, signal });
    if (this.#node) this.input.disconnect(this.#node);
    this.#node?.dispose();
    this.#node = node;
    node.bypass = this.#bypass;
    this.input.connect(node).connect(this.output);
    node.addEventListener('error', ({ error }) => showProblem(error));
    this.#showFigures(node);
    this.#showOutputs(node);
  }

  draw(now: number): void {
    if (now === this.#drawn) return;
    this.#drawn = now;
    for (const lane of this.#lanes.values()) lane.draw(now);
  }

  async #watch(from: AudioNode, id: string, model: Model, lane: Lane, options?: NodeOptions): Promise<PulsifyNode> {
    const node = await PulsifyNode.create(this.context, model, { ...options, signal: this.#signal });
    const delay = () => (from === this.output ? (this.#node?.latency ?? 0) : 0);
    this.#show(id, lane, node, delay);
    from.connect(node);
    return node;
  }

  #show(id: string, lane: Lane, node: PulsifyNode, delay = () => 0): void {
    const add = (event: FramesEvent) => {
      lane.add(event, event.contextTime - delay());
      this.#drawn = undefined;
    };
    node.addEventListener('frames', add, { signal: this.#signal });
    this.#lanes.set(id, lane);
  }

  #showFigures(node: PulsifyNode): void {
    find('#latency').textContent = node.audioOutputs.length > 0 ? format(1000 * node.latency, 'ms') : '–';
    find('#thread').textContent = node.thread;
    // A worklet's clock is coarse, so the figures are means over the last few seconds.
    const recent: (typeof node.stats)[] = [];
    const mean = (key: 'load' | 'meanPush') => recent.reduce((sum, stats) => sum + stats[key], 0) / recent.length;
    const show = () => {
      if (recent.push(node.stats) > 10) recent.shift();
      find('#push').textContent = `${Math.round(1000 * mean('meanPush'))} µs`;
      find('#load').textContent = `${(100 * mean('load')).toFixed(1)}%`;
      find('#overruns').textContent = this.context instanceof AudioContext ? String(node.stats.overruns) : '–';
    };
    node.addEventListener('stats', show, { signal: this.#signal });
  }

  #showOutputs(node: PulsifyNode): void {
    const lanes = new Map<string, Lane>();
    const row = ({ name, frameDims }: ReportedOutput) => {
      const canvas = Object.assign(create('canvas'), { role: 'img', ariaLabel: `Output ${name}` });
      lanes.set(name, frameDims.every((n) => n === 1) ? new Trace(canvas, '#fbb562') : new Heatmap(canvas));
      return Object.assign(create('figure', canvas, create('figcaption', name)), { className: 'lane' });
    };
    find('#outputs').replaceChildren(...node.frameOutputs.slice(0, MOST_OUTPUT_LANES).map(row));
    const all: Lane = {
      add: (event: FramesEvent, time: number) => lanes.get(event.output)?.add(event, time),
      draw: (now) => lanes.forEach((lane) => lane.draw(now)),
    };
    this.#show('outputs', all, node);
  }
}
