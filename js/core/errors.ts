/** What kind of thing went wrong. */
export type ErrorCode =
  | 'INVALID_MODEL'
  | 'UNSUPPORTED'
  | 'NOT_STREAMABLE'
  | 'INVALID_INPUT'
  | 'INVALID_AUDIO'
  | 'LIMIT'
  | 'IO'
  | 'DISPOSED'
  | 'INTERNAL';

/** A node that stands in the way, named as the model's file names it. */
export interface Blame {
  node: string;
  op: string;
  reason: string;
}

/** What a {@link PulsifyError} can carry besides its code and message. */
export interface ErrorDetails {
  node?: string;
  op?: string;
  blame?: Blame[];
  cause?: unknown;
}

/** Every error that pulsify throws. The call that threw has changed nothing, and the next call works. */
export class PulsifyError extends Error {
  override readonly name = 'PulsifyError';
  readonly code: ErrorCode;
  /** The node to blame, where there is one. */
  declare readonly node?: string;
  /** That node's operator. */
  declare readonly op?: string;
  /** For a refusal, every node to blame. */
  declare readonly blame?: Blame[];

  constructor(code: ErrorCode, message: string, { cause, ...culprit }: ErrorDetails = {}) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    Object.assign(this, culprit);
  }
}
