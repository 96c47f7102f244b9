// Runs each block of JavaScript in the documents that is a whole program for Node, as a reader would paste it.
import { copyFileSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { filterModel, inProject, models, runNode, testWithWeights, useFolder } from '../node/support.js';

const at = useFolder();

const programs = ['README.md', 'docs/node.md', 'docs/command.md', 'docs/api.md', 'docs/ort.md'].flatMap((document) =>
  [...readFileSync(inProject(document), 'utf8').matchAll(/^```js\n([^]*?)^```/gm)]
    .map(([, code], index) => ({ title: `${document}, block ${index + 1}`, code }))
    .filter(({ code }) => !code.includes('pulsify/web')),
);

for (const { title, code } of programs) {
  const downloads = /(loadRecipe|processFiles)\('(?!denoise')/.test(code);
  (downloads ? testWithWeights : test)(`${title} runs, and exits by itself`, async () => {
    mkdirSync(at('node_modules'));
    symlinkSync(inProject(''), at('node_modules/pulsify'), 'junction');
    if (models) symlinkSync(models, at('models'), 'junction');
    copyFileSync(inProject('assets/sample.wav'), at('noisy.wav'));
    at.write('model.onnx', filterModel);
    const result = await runNode([at.write('main.mjs', code)], { cwd: at(), input: Buffer.alloc(8000) });
    expect(result).toMatchObject({ status: 0, stderr: '' });
  });
}
