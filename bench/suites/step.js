import { ort } from '../../tests/support/reference.js';
import { raceRows } from '../races.js';

export const title = 'Step models: one push against one run of the peer';
export const charted = true;
export const rows = ({ cases }) => raceRows('step', ort, cases);
