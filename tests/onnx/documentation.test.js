import fs from 'node:fs';
import { generatePage, page } from '../../tools/operators.js';

test('docs/operators.md agrees with the importer; `npm run docs:operators` updates it', async () => {
  expect(fs.readFileSync(page, 'utf8')).toBe(await generatePage());
}, 600_000);
