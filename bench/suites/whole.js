import { ort } from '../../tests/support/reference.js';
import { raceRows } from '../races.js';

export const title = 'Whole clips: run against run';
export const charted = true;
export const rows = ({ cases }) => raceRows('whole', ort, cases);
