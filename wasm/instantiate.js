// Part of Emscripten's loader. Its `instantiateWasm` hook always yields a promise, and an AudioWorkletProcessor's
// constructor cannot wait for one, so this replaces the step that would read and compile the binary.
/* eslint no-unused-vars: off */
/* global Module, instantiateSync:writable */

instantiateSync = (_file, imports) => [new WebAssembly.Instance(Module.compiled, imports), Module.compiled];
