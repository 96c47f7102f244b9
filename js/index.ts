export { configure, loadEngine, type Configuration } from './core/binary.js';
export { PulsifyError, type Blame, type ErrorCode, type ErrorDetails } from './core/errors.js';
export { loadModel } from './core/load.js';
export { fromPortable } from './core/portable.js';
export type * from './core/types.js';
export * from './pipeline/index.js';
export * from './streams/index.js';
