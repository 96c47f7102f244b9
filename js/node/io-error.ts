import { PulsifyError } from '../core/errors.js';

/** The system's error as an `IO` error that says what was being done. Aborts and our own errors pass through. */
export function ioError(action: string, cause: unknown): unknown {
  if (!(typeof cause === 'object' && cause && 'syscall' in cause && 'message' in cause)) return cause;
  // Node's message ends with the call and its path, which may be a temporary name.
  const reason = String(cause.message).replace(/^\w+: (.*?), \w+( '.*)?$/s, '$1');
  return new PulsifyError('IO', `Cannot ${action}: ${reason}.`, { cause });
}
