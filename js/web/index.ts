export type { FramesEvent, PulsifyNodeEventMap } from './events.js';
export { listen, type Listener, type ListenOptions } from './listen.js';
export { openMicrophone } from './microphone.js';
export { PulsifyNode } from './node.js';
export type { NodeOptions, Playable } from './options.js';
export type { NodeStats, ReportedOutput } from './protocol.js';
export type { SpeechOptions, Utterance } from './speech.js';
export { denoiseTrack, type ProcessedTrack, type TrackOptions } from './track.js';
