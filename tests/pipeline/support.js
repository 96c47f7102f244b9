import { pipeline } from 'pulsify';
import { tensor } from '../support/tensors.js';

/** Mono audio as a tensor. `values` are a list, or a function of the index. */
export const row = (length, values = 0) => tensor([1, length], values);

/** Matches a PulsifyError. */
export const failure = (code, message) => expect.objectContaining({ code, message: expect.stringMatching(message) });

/** A pipeline of one stage, from `x` to `y`. */
export const stageModel = (stage, options, dims) => pipeline((p) => ({ y: p[stage](p.input('x', { dims }), options) }));
