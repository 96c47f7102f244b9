// Denoises every recording under a folder, on all cores. Run it again and it picks up where it stopped.
//
//   node examples/batch.js recordings/ clean/
import { processFiles } from 'pulsify/node';

const [folder, output] = process.argv.slice(2);

const { written, skipped, failed } = await processFiles('denoise', folder, { output, existing: 'skip' });

for (const { error } of failed) console.error(error.message);
console.log(`${written.length} written, ${skipped.length} done before, ${failed.length} failed`);
process.exitCode = failed.length > 0 ? 1 : 0;
