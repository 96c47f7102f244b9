import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { projectRoot } from '../support/browser.js';

/** Packs the project as it is built now, into a folder, and returns the tarball's path. */
export function pack(folder) {
  const args = ['pack', '--ignore-scripts', '--json', '--pack-destination', folder];
  // Older versions of npm run the prepare script in spite of the flag, and tools/prepare.js reads it from here.
  const env = { ...process.env, npm_config_ignore_scripts: 'true' };
  const [{ filename }] = JSON.parse(execFileSync('npm', args, { cwd: projectRoot, env, encoding: 'utf8' }));
  return path.join(folder, filename);
}
