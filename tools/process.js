import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/** The top of the checkout. */
export const root = fileURLToPath(new URL('..', import.meta.url));

/** Runs a program in the checkout with this terminal, and says whether it succeeded. */
export function attempt(program, args = [], options = {}) {
  const { status, error } = spawnSync(program, args, { cwd: root, stdio: 'inherit', ...options });
  if (error) console.error(`${program}: ${error.message}`);
  return status === 0;
}

/** Like `attempt`, but a failure ends this process. */
export function run(program, args, options) {
  if (!attempt(program, args, options)) process.exit(1);
}

/** What a program prints, or undefined if it is missing or fails. */
export function outputOf(program, args, options = {}) {
  const { status, stdout } = spawnSync(program, args, { cwd: root, encoding: 'utf8', ...options });
  return status === 0 ? stdout.trim() : undefined;
}
