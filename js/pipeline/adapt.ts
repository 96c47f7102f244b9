import type { Model, PulsedModel, PulsifyOptions, StepwiseOptions, StreamOutput } from '../core/types.js';
import type { PipelineBuilder } from './builder.js';
import { mistake, type Wire } from './draft.js';
import { pipeline } from './pipeline.js';

/** An output with one value a frame is audio from this rate up. Below it, it is a feature such as a pitch. */
const LEAST_AUDIO_RATE = 4000;

/** Options of {@link adaptAudio}: the two rates, and how the model streams. */
export interface AdaptOptions extends PulsifyOptions, StepwiseOptions {
  /** The rate of the audio that will be pushed, in Hz. */
  sampleRate: number;
  /** The rate that the model takes. Default: its own `sampleRate`. */
  modelRate?: number;
  /** Whether the model is one step. By default it is if it has inputs besides audio, constants and controls. */
  stepwise?: boolean;
}

/** A model that takes mono audio at the caller's rate. */
export interface AdaptedModel {
  /** A new model, whose input `audio` has dims [1, T]. Constants and controls remain inputs of it. */
  model: Model;
  /** What to give to `model.pulsify`. */
  options: PulsifyOptions & { axis: Record<string, number> };
  /** The outputs that are audio: [1, T] at the caller's rate, as long as the input. Others keep their layout. */
  audioOutputs: string[];
}

/** What streaming the model on its own shows of it. */
interface Layout extends Pick<PulsedModel, 'outputs'> {
  input: PulsedModel['inputs'][number];
  stepwise: boolean;
  /** The samples in one frame of the input. */
  block: number;
}

/** Wraps a model that takes mono audio, whole or a block a step, for audio at any rate. Resampling adds no shift. */
export async function adaptAudio(model: Model, options: AdaptOptions): Promise<AdaptedModel> {
  const { sampleRate, modelRate = model.sampleRate, constants, controls, dims = {}, pulse } = options;
  if (modelRate === undefined) throw mistake('The model does not say what sample rate it takes. Give its rate.');
  const held = Object.keys({ ...constants, ...controls });
  const layout = probe(model, options);
  const audioOutputs: string[] = [];

  const adapted = await pipeline(
    (p) => {
      const audio = p.input('audio');
      const heldInputs = model.inputs.filter(({ name }) => held.includes(name));
      const wires = Object.fromEntries(heldInputs.map((input) => [input.name, p.input(input.name, input)]));
      const results = feed(p, model, p.resample(audio, { from: sampleRate, to: modelRate }), wires, layout, options);
      const outputs: Record<string, Wire> = {};
      for (const output of layout.outputs) {
        const name = output.name === 'audio' ? 'audio_out' : output.name;
        const from = audioRate(output, layout, modelRate);
        outputs[name] = results[output.name];
        if (from === undefined) continue;
        const row = p.op('Reshape', [outputs[name], [1, -1]]);
        outputs[name] = p.matchLength(p.resample(row, { from, to: sampleRate }), audio);
        audioOutputs.push(name);
      }
      return outputs;
    },
    { sampleRate },
  );
  const heldDims = Object.fromEntries(Object.entries(dims).filter(([name]) => held.includes(name)));
  return { model: adapted, options: { axis: { audio: 1 }, dims: heldDims, constants, controls, pulse }, audioOutputs };
}

/** Unless the options tell, an input besides the audio can only be state. */
function isStepwise(model: Model, options: AdaptOptions): boolean {
  const { stepwise, state, axis, constants, controls } = options;
  if (stepwise !== undefined || state || axis) return stepwise ?? state !== undefined;
  return model.inputs.length - Object.keys({ ...constants, ...controls }).length > 1;
}

function probe(model: Model, options: AdaptOptions): Layout {
  const { axis, state, dims, constants, controls, outputs } = options;
  const stepwise = isStepwise(model, options);
  const common = { dims, constants, controls, outputs };
  const pulsed = stepwise ? model.stepwise({ ...common, state }) : model.pulsify({ ...common, axis });
  const [input, ...others] = pulsed.inputs;
  const layout = { input, outputs: pulsed.outputs, stepwise, block: frameSize(input) };
  pulsed.dispose();

  const mono = stepwise ? input.dims.filter((dim) => dim > 1).length <= 1 : layout.block === 1;
  if (others.length > 0 || !mono || input.type !== 'float32') {
    const found = [input, ...others].map(({ name, type, dims }) => `'${name}' (${type} [${dims.join(', ')}])`);
    throw mistake(`The model takes ${found.join(' and ')}, not mono audio. Compute what it takes in a pipeline.`);
  }
  return layout;
}

/** Gives audio at the model's rate to the model, in the layout that it takes. */
function feed(
  p: PipelineBuilder,
  model: Model,
  audio: Wire,
  constants: Record<string, Wire>,
  { input, stepwise, block }: Layout,
  { state, dims }: AdaptOptions,
): Record<string, Wire> {
  const frames = stepwise ? p.frame(audio, { size: block, after: block - 1 }) : audio;
  const inputs = { [input.name]: p.op('Reshape', [frames, input.dims]) };
  if (stepwise) return p.step(model, inputs, { state, dims, constants });
  return p.apply(model, { ...inputs, ...constants }, { axis: { [input.name]: input.axis } });
}

function frameSize({ dims }: { dims: number[] }): number {
  return Math.abs(dims.reduce((size, dim) => size * dim, 1));
}

/** The sample rate of an output, if it is audio. */
function audioRate(output: StreamOutput, { stepwise, block }: Layout, modelRate: number): number | undefined {
  if (output.type !== 'float32' || frameSize(output) !== block) return undefined;
  const rate = stepwise ? modelRate : (modelRate * output.rate.out) / output.rate.in;
  return Number.isInteger(rate) && rate >= Math.min(LEAST_AUDIO_RATE, modelRate) ? rate : undefined;
}
