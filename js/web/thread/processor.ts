import { restoreSessions } from '../../core/image.js';
import type { Session } from '../../core/types.js';
import {
  CONTROL_PARAMETERS,
  createBlock,
  describeFailure,
  PROCESSOR_NAME,
  type Block,
  type Command,
  type ProcessorOptions,
  type Report,
} from '../protocol.js';
import { runHere, runInWorker, type Backend } from './backends.js';
import { Meter } from './meter.js';
import { Mixer } from './mixer.js';
import { Runner } from './runner.js';

// The part of AudioWorkletGlobalScope in use here. Its published types cannot share a project with the DOM's.
declare const currentFrame: number;
declare const AudioWorkletProcessor: new () => { readonly port: MessagePort };
declare function registerProcessor(name: string, processor: new (options: never) => object): void;

/** Far above any audio, even on a 16-bit scale, and low enough that no sum of squares overflows. */
const LARGEST_SAMPLE = 2 ** 20;

/** Copies a channel, with silence for one that is not connected and for samples that would poison a model's state. */
function copyClean(from: Float32Array | undefined, to: Float32Array): void {
  if (from === undefined) to.fill(0);
  else for (let i = 0; i < to.length; i++) to[i] = Math.abs(from[i]) <= LARGEST_SAMPLE ? from[i] : 0;
}

/** Registers the audio thread's half of a PulsifyNode. */
export function defineProcessor(): void {
  class Processor extends AudioWorkletProcessor {
    static readonly parameterDescriptors = ['bypass', ...CONTROL_PARAMETERS].map((name) => ({
      name,
      automationRate: 'k-rate',
    }));

    readonly #options: ProcessorOptions;
    readonly #block: Block;
    readonly #mixer: Mixer;
    readonly #meter: Meter;
    #restoring?: Generator<void, Session[]>;
    #runner?: Runner;
    #workerPort?: MessagePort;
    #backend?: Backend;
    #phase: 'starting' | 'playing' | 'disposed' = 'starting';

    constructor({ processorOptions }: { processorOptions: ProcessorOptions }) {
      super();
      const { layout, headroom } = (this.#options = processorOptions);
      this.#block = createBlock(layout);
      this.#mixer = new Mixer(layout, layout.played.length > 0 ? layout.delay + headroom * layout.quantum : 0);
      this.#meter = new Meter(layout, this.port);
      this.port.onmessage = ({ data }: MessageEvent<Command>) => {
        try {
          this.#obey(data);
        } catch (error) {
          this.#fail(error);
        }
      };
    }

    process(inputs: Float32Array[][], outputs: Float32Array[][], parameters: Record<string, Float32Array>): boolean {
      if (this.#phase !== 'playing') return this.#phase === 'starting';
      const block = this.#block;
      for (let i = 0; i < block.input.length; i++) copyClean(inputs[0][i], block.input[i]);
      for (let i = 0; i < block.controls.length; i++) block.controls[i] = parameters[CONTROL_PARAMETERS[i]][0];
      this.#mixer.mix(block.input, this.#compute(block), parameters.bypass[0] > 0, outputs);
      return true;
    }

    /** Never throws: an exception that left `process` would silence the node for good. */
    #compute(block: Block): Float32Array[] | undefined {
      if (this.#backend === undefined) return undefined;
      try {
        if (++block.index === 0) block.firstFrame = currentFrame;
        const wet = this.#backend(block);
        this.#meter.tick();
        return wet;
      } catch (error) {
        this.#fail(error);
        return undefined;
      }
    }

    #obey(command: Command): void {
      const { layout, wasm, headroom } = this.#options;
      switch (command.type) {
        case 'run':
          this.#restoring = restoreSessions(command.image, wasm);
          return this.#restore();
        case 'step':
          return this.#restore();
        case 'delegate':
          this.#workerPort = command.port;
          return this.#start(runInWorker(command.port, layout, headroom, this.#meter));
        case 'set':
          return this.#runner?.set(command.controls);
        case 'ping':
          return this.#send({ type: 'pong' });
        case 'abandon':
          return this.#stop();
        case 'reset':
          this.#block.resets++;
          return;
        case 'dispose':
          this.#phase = 'disposed';
          this.#stop();
          this.port.onmessage = null;
          return this.port.close();
      }
    }

    #restore(): void {
      const step = this.#restoring!.next();
      if (!step.done) return this.#send({ type: 'stepped' });
      this.#restoring = undefined;
      this.#runner = new Runner(step.value, this.#options.layout, (frames) => this.#send(frames));
      this.#start(runHere(this.#runner, this.#meter, this.#options.timed));
    }

    #start(backend: Backend): void {
      this.#backend = backend;
      this.#phase = 'playing';
      this.#send({ type: 'ready' });
    }

    #stop(): void {
      this.#workerPort?.close();
      this.#runner?.dispose();
      this.#restoring = this.#runner = this.#workerPort = this.#backend = undefined;
    }

    #fail(error: unknown): void {
      this.#stop();
      this.#send(describeFailure(error));
    }

    #send(report: Report): void {
      this.port.postMessage(report);
    }
  }
  registerProcessor(PROCESSOR_NAME, Processor);
}
