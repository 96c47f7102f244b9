#!/usr/bin/env node
// The command's verbs and flags. Each verb's code is loaded only when it runs, which keeps start-up quick.

import { createRequire } from 'node:module';
import { Command, Option } from 'commander';
import { outputFormats } from '../node/results/formats.js';
import { pcmEncodings } from '../streams/pcm.js';
import { modelOptions, parse, weightsOption } from './flags.js';
import { reportError } from './terminal.js';

const { version, description } = createRequire(import.meta.url)('../../package.json') as Record<string, string>;
const program = new Command('pulsify')
  .description(description)
  .version(version)
  .showHelpAfterError('(add --help for usage)');

/** Adds a verb whose first argument is MODEL. */
function modelVerb(name: string, summary: string): Command {
  const verb = program.command(name).description(summary);
  verb.argument('<model>', 'a model file, the name of a recipe, or a JS module that exports a pipeline');
  for (const option of modelOptions()) verb.addOption(option.helpGroup('Model options:'));
  return verb;
}

/** The action that loads a verb and hands it the arguments, then the flags. */
function lazily(load: () => Promise<{ default: (...args: never[]) => Promise<void> }>) {
  return async (...args: unknown[]) => (await load()).default(...(args as never[]));
}

modelVerb('inspect', 'show inputs, outputs, operators and cost, and how the model streams or why it cannot')
  .option('--json', 'print JSON')
  .action(lazily(() => import('./inspect.js')));

modelVerb('run', 'stream audio files through the model')
  .argument('<files...>', 'WAV, FLAC, MP3 or Ogg files, folders of them, or - for standard input')
  .requiredOption('-o, --output <path>', 'a file for one input, a folder for more, or - for standard output')
  .addOption(
    new Option(
      '-f, --format <format>',
      "default: by the output's extension, or wav for audio and csv for the rest",
    ).choices(outputFormats),
  )
  .addOption(
    new Option('--encoding <encoding>', 'of the audio written; default: as deep as its source').choices(pcmEncodings),
  )
  .option('--overwrite', 'replace outputs that exist')
  .addOption(new Option('--skip-existing', 'leave outputs that exist, to resume a run').conflicts('overwrite'))
  .option('--shard <i/n>', 'take only the ith of n shares of the files, counting from 1', parse.shard)
  .option('-j, --jobs <n>', 'files at once; default: one a core', parse.count)
  .optionsGroup('Raw input:')
  .addOption(new Option('--raw <encoding>', 'read headerless samples').choices(pcmEncodings))
  .option('--raw-rate <hz>', 'their sample rate; default: --rate', parse.count)
  .option('--raw-channels <n>', 'their channels; default: 1', parse.count)
  .optionsGroup('Speech segments:')
  .option('--segments', 'write where speech starts and ends, in place of probabilities')
  .addOption(
    new Option('--threshold <p>', 'the probability at which speech starts')
      .argParser(parse.amount)
      .implies({ segments: true }),
  )
  .addOption(
    new Option('--min-silence <seconds>', 'the pause that ends a segment')
      .argParser(parse.amount)
      .implies({ segments: true }),
  )
  .addOption(
    new Option('--max-utterance <seconds>', 'the longest segment').argParser(parse.amount).implies({ segments: true }),
  )
  .action(lazily(() => import('./run.js')));

modelVerb('verify', 'stream the model and run it whole, and print the largest difference')
  .argument('[file]', 'an audio file, or the input as a .npy; default: random input')
  .option('--feed <name=file.npy>', 'one of several inputs (repeatable)', parse.named(String))
  .option('--expected <[name=]file.npy>', 'an output to compare with, as from PyTorch (repeatable)', parse.repeated)
  .option('--tolerance <share>', "the difference that passes, as a share of the output's peak", parse.amount, 0.001)
  .action(lazily(() => import('./verify.js')));

modelVerb('bench', 'time each push, and each operator beside its arithmetic limit')
  .option('--hop <samples>', 'the samples of audio that one input frame stands for; default: 1 for audio', parse.count)
  .option('--seconds <seconds>', 'how long to measure', parse.amount, 2)
  .option('--json', 'print JSON')
  .action(lazily(() => import('./bench.js')));

modelVerb('play', 'serve the live page on localhost with the model in it')
  .option('--port <port>', 'default: any that is free', parse.port)
  .option('--no-open', 'do not open a browser')
  .action(lazily(() => import('./play.js')));

program
  .command('fetch')
  .description("download a recipe's weights, to host them yourself")
  .argument('<recipe>', 'the name of a recipe')
  .requiredOption('-o, --output <folder>', 'the folder to save them in, which then serves as --models')
  .addOption(weightsOption())
  .action(lazily(() => import('./fetch.js')));

// A reader that has seen enough, such as `head`, is no fault. Any other failure reaches the write's own callback.
process.stdout.on('error', (error: NodeJS.ErrnoException) => error.code === 'EPIPE' && process.exit());

await program.parseAsync().catch(reportError);
