// Writes the tables of docs/operators.md from the ONNX importer's own. The prose around them is kept.
import fs from 'node:fs';
import path from 'node:path';
import { format } from 'prettier';
import { environmentWith } from './toolchain.js';
import { outputOf, root } from './process.js';

export const page = path.join(root, 'docs', 'operators.md');

const STREAMS = { Always: 'always', AlongTime: 'along time', BesideTime: 'beside time', Never: 'no' };
const LIST_STANDARD = 'import onnx; print(*{s.name for s in onnx.defs.get_all_schemas() if not s.domain})';

/** What each row of the tables says of streaming, by operator. The files named microsoft* hold that domain. */
function tablesOf(isMicrosoft) {
  const folder = path.join(root, 'engine', 'import', 'onnx', 'ops');
  const files = fs.readdirSync(folder).filter((file) => file.startsWith('microsoft') === isMicrosoft);
  const tables = files.map((file) => fs.readFileSync(path.join(folder, file), 'utf8').split('kOperators[]')[1] ?? '');
  const rows = tables.join().matchAll(/\{"([A-Z]\w+)",.*?\b(Always|AlongTime|BesideTime|Never)\b/gs);
  return new Map([...rows].map(([, name, streams]) => [name, STREAMS[streams]]));
}

function tableOf(known, others = []) {
  const names = [...new Set([...known.keys(), ...others])].sort(new Intl.Collator('en').compare);
  const rows = names.map((name) => `| ${name} | ${known.has(name) ? 'yes' : 'no'} | ${known.get(name) ?? 'no'} |`);
  return ['| operator | runs | streams |', '| - | - | - |', ...rows].join('\n');
}

/** The page as it should be. */
export function generatePage() {
  const standard = outputOf('python', ['-c', LIST_STANDARD], { env: environmentWith('python') }).split(' ');
  const tables = [tableOf(tablesOf(false), standard), tableOf(tablesOf(true))];
  const text = fs.readFileSync(page, 'utf8').replace(/^\| operator +\| runs.*(\n\|.*)*/gm, () => tables.shift());
  return format(text, { parser: 'markdown' });
}

if (import.meta.main) fs.writeFileSync(page, await generatePage());
