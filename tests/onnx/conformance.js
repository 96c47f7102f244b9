// Where the conformance cases of the onnx package lie.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { environmentWith, install } from '../../tools/toolchain.js';

const shipped = (tool, suites) => `${install(tool)}/lib/python3.??/site-packages/onnx/backend/test/data/${suites}/*`;

/** The package computes its operator cases, which takes some seconds, so they are kept beside it. */
function computed() {
  const folder = path.join(install('python'), 'onnx-cases');
  if (!fs.existsSync(folder)) {
    const draft = fs.mkdtempSync(`${folder}-`);
    execFileSync('python', [path.join(import.meta.dirname, 'write_cases.py'), draft], {
      env: environmentWith('python'),
    });
    fs.renameSync(draft, folder);
  }
  return `${folder}/*`;
}

/** A folder for each case, with its model.onnx and its test_data_set_N. */
export const conformanceFolders = () =>
  fs.globSync([computed(), shipped('python', 'simple'), shipped('old-onnx', 'pytorch-*')]).sort();
