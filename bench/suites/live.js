import { ort } from '../../tests/support/reference.js';
import { raceRows } from '../races.js';

export const title = 'Live: one push a hop, against that hop’s share of the peer’s run on the whole clip';
export const charted = true;
export const rows = ({ cases }) => raceRows('live', ort, cases);
