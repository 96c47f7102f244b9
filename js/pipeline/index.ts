export { adaptAudio, type AdaptedModel, type AdaptOptions } from './adapt.js';
export type { PipelineBuilder } from './builder.js';
export type { Attributes, AttributeValue, Operand, Wire } from './draft.js';
export type * from './options.js';
export { pipeline } from './pipeline.js';
