import { PulsifyError, type Blame } from '../core/errors.js';
import type { PulsedModel, StreamInput, StreamOutput, ValueInfo } from '../core/types.js';
import { openStream } from '../streams/open.js';
import type { ModelFlags } from './flags.js';
import { openSubject, stateOf, takesSamples, type Subject } from './model.js';
import { columns, counted, explain, figure, print, printJson } from './terminal.js';

interface Stream {
  streams: true;
  /** For a model that is one step: each state input, with the output that feeds it. */
  state: Record<string, string> | undefined;
  inputs: readonly StreamInput[];
  outputs: readonly StreamOutput[];
  stateBytes: number;
  /** For each input frame. */
  multiplies: number;
  /** Input frames a second, where the input is audio of a known rate. */
  frameRate: number | undefined;
}

interface Refusal {
  streams: false;
  code: string;
  message: string;
  blame: Blame[];
}

/** Counted over a push that is long enough for every operator to have its share. */
function multipliesPerFrame(pulsed: PulsedModel): number {
  const period = Math.max(...pulsed.outputs.map(({ rate }) => rate.in));
  const frames = period * Math.ceil((takesSamples(pulsed) ? 15_360 : 8) / period);
  return pulsed.profile(frames, 1).reduce((sum, { multiplies }) => sum + multiplies, 0) / frames;
}

function examine(subject: Subject): Stream | Refusal {
  try {
    const pulsed = openStream(subject.model, subject.options);
    const { inputs, outputs, stateBytes } = pulsed;
    const state = stateOf(subject, pulsed);
    const frameRate = takesSamples(pulsed) ? subject.sampleRate : undefined;
    return { streams: true, state, inputs, outputs, stateBytes, multiplies: multipliesPerFrame(pulsed), frameRate };
  } catch (error) {
    if (!(error instanceof PulsifyError) || error.code === 'INTERNAL') throw error;
    // Wrong flags are the caller's mistake, and no fact about the model.
    if (error.code !== 'NOT_STREAMABLE' && Object.values(subject.options).some((value) => value !== undefined))
      throw error;
    return { streams: false, code: error.code, message: explain(error), blame: error.blame ?? [] };
  }
}

const size = (bytes: number) =>
  bytes < 1e3 ? `${bytes} bytes` : bytes < 1e6 ? `${figure(bytes / 1e3)} kB` : `${figure(bytes / 1e6)} MB`;

const valueRows = (values: readonly ValueInfo[]) =>
  columns(values.map(({ name, type, dims }) => [name, type, `[${dims.join(', ')}]`]));

const inRowsOf = (width: number, cells: string[]) =>
  Array.from({ length: Math.ceil(cells.length / width) }, (_, row) => cells.slice(row * width, (row + 1) * width));

function describeStream({ state, inputs, outputs, stateBytes, multiplies, frameRate }: Stream): string[] {
  const chunk = ({ dims, axis }: StreamInput) =>
    `[${dims.map((dim, index) => (index === axis ? 'T' : dim)).join(', ')}]`;
  const span = (frames: number) => {
    if (!Number.isFinite(frames)) return 'unbounded';
    return frameRate
      ? `${counted(frames, 'sample')} (${figure((frames * 1000) / frameRate)} ms)`
      : counted(frames, state ? 'step' : 'frame');
  };
  return [
    state ? 'Streams, step by step' : 'Streams',
    ...columns([
      ['', '', 'chunk', 'rate', 'latency', 'receptive field'],
      ...inputs.map((input) => ['in', input.name, chunk(input)]),
      ...outputs.map((output) => {
        const { name, rate, latency, receptiveField } = output;
        return ['out', name, chunk(output), `${rate.out} per ${rate.in}`, span(latency), span(receptiveField)];
      }),
    ]),
    '',
    ...columns([
      ['state size', `${size(stateBytes)} a session`],
      ...Object.entries(state ?? {}).map(([input, output]) => ['state pair', `${input} <- ${output}`]),
      [
        'cost',
        frameRate
          ? `${figure((multiplies * frameRate) / 1e6)} million multiplications a second`
          : `${figure(multiplies)} multiplications a frame`,
      ],
    ]),
  ];
}

function describeRefusal({ code, message, blame }: Refusal): string[] {
  const lines = [code === 'NOT_STREAMABLE' ? 'Does not stream' : 'Does not stream as it is given', `  ${message}`];
  if (blame.length === 0) return lines;
  return [
    ...lines,
    '',
    `${counted(blame.length, 'node')} to blame`,
    ...columns(blame.map(({ node, op, reason }) => [node, op, reason])),
  ];
}

export default async function inspect(name: string, flags: ModelFlags & { json?: boolean }): Promise<void> {
  const subject = await openSubject(name, flags);
  const { model, sampleRate } = subject;
  const { inputs, outputs, operators } = model;
  const stream = examine(subject);
  if (flags.json) return printJson({ name, sampleRate, inputs, outputs, operators, stream });

  const counts = Object.entries(operators).sort(([, a], [, b]) => b - a);
  print(
    sampleRate ? `${name}, at ${sampleRate} Hz` : name,
    ...['', 'Inputs', ...valueRows(inputs)],
    ...['', 'Outputs', ...valueRows(outputs)],
    ...[
      '',
      `Operators (${counted(
        counts.reduce((sum, [, count]) => sum + count, 0),
        'node',
      )})`,
    ],
    ...columns(
      inRowsOf(
        5,
        counts.map(([op, count]) => `${op} ${count}`),
      ),
    ),
    '',
    ...(stream.streams ? describeStream(stream) : describeRefusal(stream)),
  );
}
