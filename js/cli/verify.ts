import { invalid } from '../core/arguments.js';
import type { PulsedModel, StreamInput, Tensor, Tensors } from '../core/types.js';
import { readAudio } from '../node/audio/read.js';
import { adaptAudio } from '../pipeline/index.js';
import { openStream } from '../streams/open.js';
import { compare } from './compare.js';
import type { ModelFlags } from './flags.js';
import { openSubject, stateOf, takesSamples, type Subject } from './model.js';
import { readNpy } from './npy.js';
import { runWhole } from './run-whole.js';
import { joinFrames, randomInputs, seededRandom, sliceFrames } from './tensors.js';
import { columns, counted, print } from './terminal.js';

interface VerifyFlags extends ModelFlags {
  feed?: Record<string, string>;
  expected?: string[];
  tolerance: number;
}

/** A model, its stream, and the whole input for both. */
interface Trial {
  subject: Subject;
  pulsed: PulsedModel;
  inputs: Tensors;
}

/** The input or output that a file is for: the one that is named, or the only one. */
function pick<T extends StreamInput>(wires: readonly T[], name: string | undefined, usage: string): T {
  const wire = name === undefined && wires.length === 1 ? wires[0] : wires.find((wire) => wire.name === name);
  if (wire) return wire;
  throw invalid(
    `Say which of ${wires.map(({ name }) => `'${name}'`).join(', ')} each file is for, as ${usage} name=file.npy.`,
  );
}

/** The first channel of a recording. A model that does not know its rate gets the samples as they are. */
async function audioTrial({ model, sampleRate: modelRate, options }: Subject, path: string): Promise<Trial> {
  const { sampleRate, channels } = await readAudio(path);
  const adapted = await adaptAudio(model, { ...options, sampleRate, modelRate: modelRate ?? sampleRate });
  const inputs: Tensors = { audio: { type: 'float32', dims: [1, channels[0].length], data: channels[0] } };
  return { subject: { ...adapted, sampleRate }, pulsed: adapted.model.pulsify(adapted.options), inputs };
}

/** An array may lack the input's leading axes of length 1, as a waveform that is saved as [T] does. */
async function readInput({ name, type, dims }: StreamInput, path: string): Promise<Tensor> {
  const tensor = await readNpy(path, type);
  const sizes = [...Array<number>(Math.max(dims.length - tensor.dims.length, 0)).fill(1), ...tensor.dims];
  if (sizes.length === dims.length && dims.every((dim, axis) => dim === -1 || dim === sizes[axis]))
    return { ...tensor, dims: sizes };
  throw invalid(
    `${path} has the shape [${tensor.dims.join(', ')}], but '${name}' takes [${dims.join(', ')}], where -1 is time. --dims changes open dims.`,
  );
}

async function arrayTrial(
  subject: Subject,
  file: string | undefined,
  feed: Record<string, string> = {},
): Promise<Trial> {
  const pulsed = openStream(subject.model, subject.options);
  const inputs: Tensors = {};
  for (const [name, path] of [...(file ? [[undefined, file] as const] : []), ...Object.entries(feed)]) {
    const input = pick(pulsed.inputs, name, '--feed');
    inputs[input.name] = await readInput(input, path);
  }
  const missing = pulsed.inputs.find(({ name }) => !(name in inputs));
  if (missing) throw invalid(`The input '${missing.name}' has no file. Give it as --feed ${missing.name}=file.npy.`);
  return { subject, pulsed, inputs };
}

/** Noise that is long enough to get every output well under way, or as long as the model insists on. */
function randomTrial(subject: Subject): Trial {
  const pulsed = openStream(subject.model, subject.options);
  const [{ name, axis }] = pulsed.inputs;
  const declared = stateOf(subject, pulsed)
    ? undefined
    : subject.model.inputs.find((input) => input.name === name)?.dims[axis];
  const spans = pulsed.outputs.map(
    ({ rate, latency, receptiveField }) =>
      8 * rate.in + 2 * latency + (Number.isFinite(receptiveField) ? receptiveField : 0),
  );
  const unit = takesSamples(pulsed) ? 15_360 : 48;
  const frames = typeof declared === 'number' ? declared : unit * Math.ceil(Math.max(...spans, 1) / unit);
  return { subject, pulsed, inputs: randomInputs(pulsed.inputs, frames, seededRandom()) };
}

/** Streams the input in pushes of uneven sizes, empty ones among them. */
function runStreamed({ pulsed, inputs }: Trial, frames: number): Tensors {
  const session = pulsed.createSession();
  const random = seededRandom();
  const results: Tensors[] = [];
  for (let start = 0; start < frames;) {
    const count = Math.min(Math.floor((frames / 8 + 4) ** random()) - 1, frames - start);
    const chunk = pulsed.inputs.map(({ name, axis }) => [name, sliceFrames(inputs[name], axis, start, count)] as const);
    results.push(session.push(Object.fromEntries(chunk)));
    start += count;
  }
  results.push(session.flush());
  return Object.fromEntries(
    pulsed.outputs.map(({ name, axis }) => [
      name,
      joinFrames(
        results.map((result) => result[name]),
        axis,
      ),
    ]),
  );
}

export default async function verify(name: string, file: string | undefined, flags: VerifyFlags): Promise<void> {
  const subject = await openSubject(name, flags);
  if (flags.expected && !file && !flags.feed)
    throw invalid('--expected needs the input that gave it. Name that file too.');
  const trial =
    file && !/\.npy$/i.test(file)
      ? await audioTrial(subject, file)
      : file || flags.feed
        ? await arrayTrial(subject, file, flags.feed)
        : randomTrial(subject);
  const { pulsed, inputs } = trial;
  const frames = inputs[pulsed.inputs[0].name].dims[pulsed.inputs[0].axis];
  const whole = runWhole(trial.subject, pulsed, inputs);
  const streamed = runStreamed(trial, frames);

  const references = pulsed.outputs.map(({ name }) => ({ name, source: 'the whole run', tensor: whole[name] }));
  for (const entry of flags.expected ?? []) {
    const named = pulsed.outputs.find(({ name }) => entry.startsWith(`${name}=`))?.name;
    const source = named === undefined ? entry : entry.slice(named.length + 1);
    references.push({
      name: pick(pulsed.outputs, named, '--expected').name,
      source,
      tensor: await readNpy(source, 'float64'),
    });
  }
  const checks = references.map(({ name, source, tensor }) => ({
    name,
    source,
    ...compare(streamed[name], tensor, flags.tolerance),
  }));
  print(
    `${name}: ${counted(frames, takesSamples(pulsed) ? 'sample' : 'frame')} of ${file ?? (flags.feed ? 'input' : 'noise')}, streamed in uneven pushes`,
    ...columns(
      checks.map(({ agrees, name, source, summary }) => [
        agrees ? 'ok' : 'FAILED',
        name,
        `against ${source}:`,
        summary,
      ]),
    ),
  );
  if (checks.some(({ agrees }) => !agrees)) process.exitCode = 1;
}
