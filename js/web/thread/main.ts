// The entry of dist/web/worklet.js: one self-contained file for the worklet and the worker alike.
import { defineProcessor } from './processor.js';
import { serveBlocks } from './worker.js';

if ('registerProcessor' in globalThis) defineProcessor();
else serveBlocks();
