export * from '../../../dist/ort/index.js';
