// Runs every linter and formatter on the files or folders given, or on the whole project. --fix rewrites what it can.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { attempt, outputOf, root } from './process.js';
import { emscriptenEnvironment, environmentWith, install } from './toolchain.js';

const { values, positionals } = parseArgs({ options: { fix: { type: 'boolean' } }, allowPositionals: true });
const env = environmentWith('linters');
const files = outputOf('git', ['ls-files', '--cached', '--others', '--exclude-standard', '--', ...positionals])
  .split('\n')
  .filter((file) => file && fs.existsSync(path.join(root, file)));

function lint(pattern, program, checkArgs, fixArgs) {
  const chosen = files.filter((file) => pattern.test(file));
  return chosen.length === 0 || attempt(program, [...(values.fix ? fixArgs : checkArgs), ...chosen], { env });
}

async function clangTidy() {
  const queue = files.filter((file) => file.endsWith('.cpp'));
  if (queue.length === 0) return true;
  const flags = [
    ...outputOf('em++', ['--cflags', '-fwasm-exceptions'], { env: emscriptenEnvironment() }).split(' '),
    ...['-std=c++23', '-Wno-unused-command-line-argument', '-I.'],
    ...['-isystem', 'node_modules/protozero/include', '-isystem', path.join(install('doctest'), 'include')],
  ];
  const check = (file) =>
    new Promise((resolve) =>
      execFile('clang-tidy', ['--quiet', file, '--', ...flags], { cwd: root, env }, (error, findings) => {
        if (error) console.error(findings || error.message);
        resolve(!error);
      }),
    );
  const results = [];
  const work = async () => {
    while (queue.length > 0) results.push(await check(queue.pop()));
  };
  await Promise.all(Array.from({ length: os.availableParallelism() }, work));
  return results.every(Boolean);
}

const { scripts } = JSON.parse(fs.readFileSync(path.join(root, 'package.json'), 'utf8'));
const projectWide = positionals.length > 0 ? [] : Object.keys(scripts).filter((name) => name.startsWith('lint:'));
const results = [
  lint(/\.([cm]?js|ts|css|html)$/, 'npx', ['prettier', '--check'], ['prettier', '--log-level=warn', '--write']),
  lint(/\.([cm]?js|ts)$/, 'npx', ['eslint', '--max-warnings=0'], ['eslint', '--fix']),
  lint(/\.py$/, 'ruff', ['format', '--quiet', '--diff'], ['format', '--quiet']),
  lint(/\.py$/, 'ruff', ['check', '--quiet'], ['check', '--quiet', '--fix']),
  lint(/\.(cpp|h)$/, 'clang-format', ['--dry-run', '--Werror'], ['-i']),
  values.fix || (await clangTidy()),
  ...projectWide.map((name) => values.fix || attempt('npm', ['run', '--silent', name])),
];
process.exitCode = results.every(Boolean) ? 0 : 1;
