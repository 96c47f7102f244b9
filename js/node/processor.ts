import { invalid } from '../core/arguments.js';
import { PulsifyError } from '../core/errors.js';
import type { Model, PulsedModel, StreamOutput } from '../core/types.js';
import { adaptAudio } from '../pipeline/index.js';
import type { OpenStreamOptions } from '../streams/open.js';
import type { PcmEncoding } from '../streams/pcm.js';
import { openAudio, type AudioReader, type AudioSource, type RawFormat } from './audio/read.js';
import { writeRaw, writeWav } from './audio/write.js';
import type { OutputFormat } from './results/formats.js';
import {
  checkOneRate,
  checkProbability,
  frameTable,
  segmentTable,
  type SegmentOptions,
  type Step,
} from './results/rows.js';
import { writeCsv, writeJsonLines, writeNpy } from './results/table.js';
import type { Sink } from './sink.js';

/** How recordings go through a model. */
export interface ProcessOptions extends OpenStreamOptions {
  /** The rate of the audio that the model takes, if it does not know. Recordings at other rates are resampled. */
  sampleRate?: number;
  /** Reads the inputs as headerless samples. */
  raw?: RawFormat;
  /** Default: by the output's extension, or else `wav` for audio and `csv` for anything else. */
  format?: OutputFormat;
  /** How audio is stored. Default: as deep as its source, and at least 16 bits. */
  encoding?: PcmEncoding;
  /** Writes where speech starts and ends, in place of each frame's probability. */
  segments?: boolean | SegmentOptions;
}

/** The model, for recordings of one rate. */
interface Prepared {
  pulsed: PulsedModel;
  audio: StreamOutput[];
  /** What a table holds: the outputs that are not audio, if there are any. */
  tabled: readonly StreamOutput[];
}

/** A corpus has few rates; past this many, the plan that was made first is dropped. */
const MOST_RATES = 8;
/** Bounds the results of one push, which can be hundreds of values a sample. */
const MOST_PUSH_FRAMES = 1 << 15;

const tableWriters = { csv: writeCsv, jsonl: writeJsonLines, npy: writeNpy };

/** Left to the garbage collector, spent samples pile up to some 50 MB. */
function release(channels: Float32Array[]): void {
  for (const { buffer } of channels) (buffer as ArrayBuffer).transfer(0);
}

/** Each channel goes through a session of its own. A step's audio lasts until the next is asked for. */
async function* stream(audio: AudioReader, pulsed: PulsedModel): AsyncGenerator<Step> {
  const sessions = Array.from({ length: audio.channels }, () => pulsed.createSession());
  try {
    for await (const block of audio) {
      for (let start = 0; start < block[0].length; start += MOST_PUSH_FRAMES) {
        const part = block.map((channel) => channel.subarray(start, start + MOST_PUSH_FRAMES));
        yield { audio: part, results: sessions.map((session, channel) => session.push(part[channel])) };
      }
      release(block);
    }
    yield { results: sessions.map((session) => session.flush()) };
  } finally {
    for (const session of sessions) session.dispose();
  }
}

async function* samplesOf(steps: AsyncIterable<Step>, output: string): AsyncGenerator<Float32Array[]> {
  for await (const { results } of steps) {
    const channels = results.map((result) => result[output].data as Float32Array);
    yield channels;
    release(channels);
  }
}

/** Streams recordings through one model. It plans once for each sample rate that it meets. */
export class Processor {
  readonly #model: Model;
  readonly #options: ProcessOptions;
  readonly #prepared = new Map<number, Promise<Prepared>>();

  constructor(model: Model, options: ProcessOptions) {
    this.#model = model;
    this.#options = options;
  }

  /** The format to write: `wanted`, or the one that suits the outputs. Throws what would fail every recording. */
  async chooseFormat(wanted: OutputFormat | undefined): Promise<OutputFormat> {
    const sampleRate = this.#options.sampleRate ?? this.#model.sampleRate;
    if (sampleRate === undefined) {
      throw invalid('The model does not say what sample rate it takes. Give it with --rate, or as `sampleRate`.');
    }
    const { audio, tabled } = await this.#prepare(sampleRate);
    const { segments } = this.#options;
    const format = wanted ?? (audio.length > 0 && !segments ? 'wav' : 'csv');
    if (format !== 'wav' && format !== 'raw') {
      (segments ? checkProbability : checkOneRate)(tabled);
    } else if (segments || audio.length === 0) {
      const what = segments
        ? 'Segments are'
        : `The model gives ${tabled.map(({ name }) => `'${name}'`).join(', ')}, which is`;
      throw invalid(`${what} not audio, and cannot be written as ${format}. Use csv, jsonl or npy.`);
    } else if (audio.length > 1) {
      const names = audio.map(({ name }) => `'${name}'`).join(', ');
      throw invalid(`The model has several audio outputs: ${names}. Choose one with \`outputs\`.`);
    }
    return format;
  }

  /** Streams one recording to the sink that `withSink` lends, which is asked for only once the recording has opened. */
  async process(
    source: AudioSource,
    name: string,
    format: OutputFormat,
    withSink: (fill: (sink: Sink) => Promise<void>) => Promise<void>,
  ): Promise<void> {
    const audio = await openAudio(source, { raw: this.#options.raw, name });
    try {
      const prepared = await this.#prepare(audio.sampleRate).catch((error: unknown) => {
        if (!(error instanceof PulsifyError)) throw error;
        throw new PulsifyError(error.code, `${name}, at ${audio.sampleRate} Hz: ${error.message}`, { cause: error });
      });
      await withSink((sink) => this.#write(sink, format, audio, prepared));
    } finally {
      await audio.close();
    }
  }

  async dispose(): Promise<void> {
    for (const plan of await Promise.allSettled(this.#prepared.values())) {
      if (plan.status === 'fulfilled') plan.value.pulsed.dispose();
    }
  }

  async #write(sink: Sink, format: OutputFormat, audio: AudioReader, prepared: Prepared): Promise<void> {
    const { encoding = audio.encoding, segments } = this.#options;
    const steps = stream(audio, prepared.pulsed);
    if (format === 'wav' || format === 'raw') {
      await (format === 'wav' ? writeWav : writeRaw)(
        sink,
        { ...audio, encoding },
        samplesOf(steps, prepared.audio[0].name),
      );
      return;
    }
    const table = segments
      ? segmentTable(steps, prepared.tabled[0], audio, segments === true ? {} : segments)
      : frameTable(steps, prepared.tabled, audio);
    await tableWriters[format](sink, table);
  }

  #prepare(sampleRate: number): Promise<Prepared> {
    const prepared = this.#prepared.get(sampleRate) ?? this.#plan(sampleRate);
    this.#prepared.set(sampleRate, prepared);
    // Another recording may still be using the oldest, so it is left to the garbage collector.
    if (this.#prepared.size > MOST_RATES) this.#prepared.delete(this.#prepared.keys().next().value!);
    return prepared;
  }

  async #plan(sampleRate: number): Promise<Prepared> {
    const { axis, state, stepwise, dims, constants, controls, outputs, pulse = MOST_PUSH_FRAMES } = this.#options;
    const options = { axis, state, stepwise, dims, constants, controls, outputs, pulse };
    const adapted = await adaptAudio(this.#model, { ...options, sampleRate, modelRate: this.#options.sampleRate });
    let pulsed;
    try {
      pulsed = adapted.model.pulsify(adapted.options);
    } finally {
      adapted.model.dispose();
    }
    const audio = pulsed.outputs.filter(({ name }) => adapted.audioOutputs.includes(name));
    const others = pulsed.outputs.filter((output) => !audio.includes(output));
    return { pulsed, audio, tabled: others.length > 0 ? others : audio };
  }
}
