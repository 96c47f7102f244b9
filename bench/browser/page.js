export { raceLiteRt, raceOnnxRuntime } from './peers.js';
export { playLong, timeNodes } from './nodes.js';
