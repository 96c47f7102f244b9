// Installs the npm dependencies if the lock file has any that are missing, so that a fresh clone needs one command.
import fs from 'node:fs';
import path from 'node:path';
import { root, run } from './process.js';

const { packages } = JSON.parse(fs.readFileSync(path.join(root, 'package-lock.json'), 'utf8'));
const isMissing = ([folder, { optional }]) => !optional && !fs.existsSync(path.join(root, folder, 'package.json'));
if (Object.entries(packages).some(isMissing)) {
  run('npm', ['install', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund']);
}
