export { configure, loadEngine, type Configuration } from './core/engine.js';
export { PulsifyError, type Blame, type ErrorCode, type ErrorDetails } from './core/errors.js';
export { fromPortable, loadModel } from './core/load.js';
export type * from './core/types.js';
export * from './pipeline/index.js';
