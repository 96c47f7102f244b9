import { ort } from '../../tests/support/reference.js';
import { raceRows } from '../races.js';

export const title = 'Fixed-length models, freed: one push a hop, against the peer’s run on each window';
export const charted = true;
export const rows = ({ cases }) => raceRows('windows', ort, cases);
