// npm runs this when it packs the project or installs it from git, and both need a build. It also runs after a plain
// install in a checkout, which does not.
import path from 'node:path';
import { root, run } from './process.js';

const isPacking = ['pack', 'publish'].includes(process.env.npm_command);
const isDependency = path.relative(root, process.env.INIT_CWD ?? root).startsWith('..');
// `npm pack --json` owns standard output.
const isWanted = process.env.npm_config_ignore_scripts !== 'true';
if (isDependency || (isPacking && isWanted))
  run('npm', ['run', 'build'], { stdio: ['ignore', process.stderr, process.stderr] });
