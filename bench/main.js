// Runs the suites in bench/suites. A suite exports a `title`, and `rows({ cases, models, weights })`, which yields
//
//   { name, unit, ours, peer?, peerName?, higherIsBetter?, note? }   or   { name, error }
//
// It may also export `optional`, to run only when it is named, and `charted`, to appear in the chart.
import { readdirSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { basename } from 'node:path';
import { Argument, program } from 'commander';
import { ort } from '../tests/support/reference.js';
import { loadCases, weightsIn } from './cases.js';
import { drawChart, formatRow } from './report.js';

const FIRST = ['step', 'whole', 'live', 'windows'];
const folder = new URL('suites/', import.meta.url);
const names = [...new Set([...FIRST, ...readdirSync(folder).map((file) => basename(file, '.js'))])];

program
  .name('npm run bench --')
  .description('Measures the built package beside onnxruntime-web (wasm, one thread).')
  .addArgument(new Argument('[suites...]', 'by default, all but the slow ones').choices(names))
  .option(
    '--models <folder>',
    'use these ONNX models, as a cases.json there describes them, in place of generated ones',
  )
  .option('--only <pattern>', 'use the models whose names match', (pattern) => new RegExp(pattern), /^/)
  .option('--json <file>', 'also save the results')
  .option('--chart <file>', 'also draw the gains in speed, as SVG')
  .parse();
const { models, only, json, chart } = program.opts();

function print(row) {
  console.log(formatRow(row));
  if (row.error) process.exitCode = 1;
  return row;
}

const machine = `${cpus()[0].model.trim()}, Node ${process.versions.node}, onnxruntime-web ${ort.env.versions.web}`;
console.log(machine);
const cases = await loadCases(models, only, (name, error) => print({ name, error: error.message }));
const weights = weightsIn(models);
const results = [];
for (const name of program.args.length > 0 ? program.args : names) {
  const suite = await import(new URL(`${name}.js`, folder));
  if (suite.optional && program.args.length === 0) continue;
  console.log(`\n${name}: ${suite.title}`);
  const rows = [];
  try {
    for await (const row of suite.rows({ cases, models, weights })) rows.push(print(row));
  } catch (error) {
    rows.push(print({ name, error: error.stack ?? String(error) }));
  }
  results.push({ name, title: suite.title, charted: suite.charted, rows });
}

if (json) writeFileSync(json, `${JSON.stringify({ machine, suites: results }, null, 2)}\n`);
if (chart)
  writeFileSync(
    chart,
    drawChart(
      results.filter((suite) => suite.charted),
      machine,
    ),
  );
