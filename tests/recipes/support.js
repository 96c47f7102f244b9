import { readFileSync } from 'node:fs';

/** The folder of real weights, and a `describe` that is skipped without it. */
export const models = process.env.PULSIFY_MODELS;
export const describeWithWeights = models ? describe : describe.skip;
export const weightsAt = (path) => readFileSync(`${models}/${path}`);
