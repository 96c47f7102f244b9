import { loadEngine } from '../core/binary.js';
import { PulsifyError } from '../core/errors.js';
import type { Controls, Handle } from '../core/types.js';
import { FramesEvent, type PulsifyNodeEventMap } from './events.js';
import type { NodeOptions, Playable } from './options.js';
import { prepare, type Prepared } from './prepare.js';
import {
  CONTROL_PARAMETERS,
  PROCESSOR_NAME,
  type Command,
  type Failure,
  type NodeStats,
  type ProcessorOptions,
  type Report,
  type ReportedOutput,
  type WorkerCommand,
} from './protocol.js';
import { addProcessor, Handshake, locateScript, spawnWorker, unlessAborted, watch } from './threads.js';

/** What a worker's headroom allows for the trip there and back, and for being scheduled late. */
const MESSAGING_SECONDS = 0.02;

type Listen = <Type extends keyof PulsifyNodeEventMap>(
  type: Type,
  listener: (event: PulsifyNodeEventMap[Type]) => void,
  options?: boolean | AddEventListenerOptions,
) => void;

// A server that renders a page imports this file too, and has no AudioWorkletNode.
const Base = (globalThis.AudioWorkletNode ?? EventTarget) as new (
  ...parameters: ConstructorParameters<typeof AudioWorkletNode>
) => { addEventListener: Listen; removeEventListener: Listen } & AudioWorkletNode;

/**
 * Runs a model on the audio that passes through it. Each audio output of the model is an output of the node; the
 * others arrive as `frames` events. Where there is no audio output, the input passes through.
 */
export class PulsifyNode extends Base implements Handle {
  /** The constant delay of the audio outputs, in seconds. */
  readonly latency: number;
  /** Where the model runs. */
  readonly thread: 'worklet' | 'worker';
  /** The rate at which the model runs, in Hz. */
  readonly modelRate: number;
  /** The names of the model's outputs that play, in the order of the node's outputs. */
  readonly audioOutputs: readonly string[];
  /** The outputs that arrive as `frames` events. */
  readonly frameOutputs: readonly ReportedOutput[];
  /** The model's scalar controls, by name. They are read once a quantum. */
  declare readonly parameters: ReadonlyMap<string, AudioParam>;

  readonly #bypass: AudioParam;
  readonly #life = new AbortController();
  readonly #pings: (() => void)[] = [];
  #stats: NodeStats = { load: 0, meanPush: 0, worstPush: 0, overruns: 0, recoveries: 0 };
  #worker?: Worker;
  #handshake?: Handshake;
  #isBypassed = false;
  #hasFailed = false;

  /** Makes a node that is ready to play, or rejects with the cause. A model that is given stays the caller's. */
  static async create(context: BaseAudioContext, model: Playable, options: NodeOptions = {}): Promise<PulsifyNode> {
    checkOptions(context, options);
    const script = locateScript(options.workletUrl);
    const parts = Promise.all([prepare(context, model, options), loadEngine(), addProcessor(context, script)]);
    const [prepared, wasm] = await unlessAborted(parts, options.signal);
    const headroom = chooseHeadroom(context, prepared, options);
    const settings = { layout: prepared.layout, wasm, headroom, timed: options.timed ?? true };
    const node = new PulsifyNode(context, prepared, settings);
    try {
      await unlessAborted(node.#start(prepared, settings, script), options.signal);
      return node;
    } catch (error) {
      node.dispose();
      throw error;
    }
  }

  private constructor(context: BaseAudioContext, prepared: Prepared, processorOptions: ProcessorOptions) {
    const { layout, headroom } = processorOptions;
    const outputChannelCount = new Array<number>(Math.max(1, layout.played.length)).fill(layout.channels);
    super(context, PROCESSOR_NAME, {
      numberOfOutputs: outputChannelCount.length,
      outputChannelCount,
      channelCount: layout.channels,
      channelCountMode: 'explicit',
      parameterData: Object.fromEntries(prepared.controlValues.map((value, i) => [CONTROL_PARAMETERS[i], value])),
      processorOptions,
    });
    this.latency = layout.played.length > 0 ? (layout.delay + headroom * layout.quantum) / context.sampleRate : 0;
    this.thread = headroom > 0 ? 'worker' : 'worklet';
    this.modelRate = prepared.modelRate;
    this.audioOutputs = layout.played;
    this.frameOutputs = layout.reported;

    const row = (this as AudioWorkletNode).parameters as ReadonlyMap<string, AudioParam>;
    const named = new Map(layout.controls.map((name, i) => [name, row.get(CONTROL_PARAMETERS[i])]));
    this.#bypass = row.get('bypass')!;
    Object.defineProperty(this, 'parameters', { value: named });

    watch(this, (report) => this.#receive(report));
    // An offline context closes while its last events may still be on their way.
    if (context instanceof AudioContext)
      context.addEventListener('statechange', () => context.state === 'closed' && this.dispose(), this.#life);
  }

  /** Plays the input in place of the model's output, with the same delay and a short cross-fade. */
  get bypass(): boolean {
    return this.#isBypassed;
  }

  set bypass(isOn: boolean) {
    this.#isBypassed = isOn;
    this.#bypass.value = isOn ? 1 : 0;
  }

  /** The figures of the latest `stats` event. */
  get stats(): NodeStats {
    return this.#stats;
  }

  /** Changes controls that are not float32 scalars, and so are not among the `parameters`. */
  set(controls: Controls): void {
    this.#checkAlive();
    const scalar = Object.keys(controls).find((name) => this.parameters.has(name));
    if (scalar !== undefined)
      throw new PulsifyError('INVALID_INPUT', `Control "${scalar}" is an AudioParam: set it through \`parameters\`.`);
    if (this.#worker) this.#worker.postMessage({ type: 'set', controls } satisfies WorkerCommand);
    else this.#send({ type: 'set', controls });
  }

  /** Starts a new stream: the model forgets what it has heard, and the events' `time` starts at 0. */
  reset(): void {
    this.#checkAlive();
    this.#send({ type: 'reset' });
  }

  /** Resolves when the worklet has obeyed all calls so far and its events have fired, which rendering does not await. */
  async settled(): Promise<void> {
    this.#checkAlive();
    this.#send({ type: 'ping' });
    await new Promise<void>((resolve) => this.#pings.push(resolve));
  }

  /** Disconnects the outputs and frees the model. Closing an AudioContext does the same. */
  dispose(): void {
    if (this.#life.signal.aborted) return;
    this.#life.abort();
    this.#handshake?.settle(new PulsifyError('DISPOSED', 'The context was closed while the node was starting.'));
    this.#worker?.terminate();
    this.#send({ type: 'dispose' });
    for (const resolve of this.#pings) resolve();
    this.port.onmessage = null;
    this.port.close();
    this.disconnect();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  async #start({ image }: Prepared, { layout, wasm }: ProcessorOptions, script: string | URL): Promise<void> {
    if (this.thread === 'worklet') return this.#await(() => this.#send({ type: 'run', image }, [image.memory]));
    const worker = (this.#worker = spawnWorker(script));
    const { port1, port2 } = new MessageChannel();
    const command: WorkerCommand = { type: 'run', layout, wasm, image, port: port1 };
    watch(worker, (report) => this.#receive(report));
    await this.#await(() => worker.postMessage(command, [image.memory, port1]));
    await this.#await(() => this.#send({ type: 'delegate', port: port2 }, [port2]));
  }

  /** Makes a request of a thread, and waits for its `ready`. */
  async #await(request: () => void): Promise<void> {
    request();
    this.#handshake = new Handshake();
    await this.#handshake.done.finally(() => (this.#handshake = undefined));
  }

  #receive(report: Report): void {
    const { sampleRate } = this.context;
    switch (report.type) {
      case 'ready':
        return this.#handshake?.settle();
      case 'stepped':
        return this.#send({ type: 'step' });
      case 'pong':
        return this.#pings.shift()?.();
      case 'failed':
        return this.#fail(report);
      case 'stats':
        this.#stats = report.stats;
        return void this.dispatchEvent(new CustomEvent('stats', { detail: report.stats }));
      case 'frames': {
        const output = this.frameOutputs.at(report.output);
        const input: ReportedOutput = { name: 'audio', type: 'float32', frameDims: [], frameDuration: 1 / sampleRate };
        this.dispatchEvent(new FramesEvent(output ? 'frames' : 'input', report, output ?? input, sampleRate));
      }
    }
  }

  #fail({ code, message }: Failure): void {
    if (this.#hasFailed) return;
    this.#hasFailed = true;
    const error = new PulsifyError(code, `The model's ${this.thread} has failed. ${message}`);
    if (this.#handshake) return this.#handshake.settle(error);
    this.#worker?.terminate();
    this.#send({ type: 'abandon' });
    this.dispatchEvent(new ErrorEvent('error', { error, message: error.message }));
  }

  #send(command: Command, transfer: Transferable[] = []): void {
    this.port.postMessage(command, transfer);
  }

  #checkAlive(): void {
    if (this.#life.signal.aborted) throw new PulsifyError('DISPOSED', 'The node has been disposed.');
  }
}

function checkOptions(context: BaseAudioContext, { channelCount = 1, thread = 'auto', headroom }: NodeOptions): void {
  const demand = (holds: boolean, message: string) => {
    if (!holds) throw new PulsifyError('INVALID_INPUT', message);
  };
  demand(context?.sampleRate > 0, 'The first argument must be an AudioContext or an OfflineAudioContext.');
  demand(context.state !== 'closed', 'The context is closed.');
  demand(Number.isInteger(channelCount) && channelCount >= 1 && channelCount <= 32, '`channelCount` must be 1 to 32.');
  demand(['auto', 'worklet', 'worker'].includes(thread), '`thread` must be "auto", "worklet" or "worker".');
  demand(headroom === undefined || (headroom > 0 && headroom <= 10), '`headroom` must be above 0 and at most 10 s.');
}

/** The quanta that a worker gets for each block, or 0 where the worklet runs the model itself. */
function chooseHeadroom(context: BaseAudioContext, { cost, layout }: Prepared, options: NodeOptions): number {
  const { thread = 'auto' } = options;
  // Offline rendering has no deadline to miss, and would not wait for a worker.
  if (!(context instanceof AudioContext) || thread === 'worklet' || (thread === 'auto' && cost.fitsAudioThread))
    return 0;
  // The device asks for `baseLatency` of quanta in one go, and replies are read only between two such bursts.
  const seconds = options.headroom ?? 2 * (context.baseLatency + cost.worstPush / 1000) + MESSAGING_SECONDS;
  return Math.ceil((seconds * layout.sampleRate) / layout.quantum);
}
