import { join } from 'node:path';
import { invalid } from '../core/arguments.js';
import { writeWhole } from '../node/sink.js';
import { fetchWeights, isRecipeName, recipeNames, recipes } from '../recipes/index.js';
import { interruptibly, note, print, withProgress } from './terminal.js';

export default async function fetch(
  name: string,
  { output, models }: { output: string; models?: string },
): Promise<void> {
  if (!isRecipeName(name)) {
    throw invalid(`'${name}' is no recipe. The recipes are ${recipeNames.join(', ')}.`);
  }
  if (recipes[name].files.length === 0) return note(`${name} is built in, and has nothing to download.`);
  await interruptibly(async (signal) => {
    const files = await withProgress((onProgress) => fetchWeights(name, { models, signal, onProgress }));
    for (const [path, bytes] of files) {
      await writeWhole(join(output, path), (sink) => sink.write(bytes));
      print(join(output, path));
    }
    note(`Licence: ${recipes[name].licence}`);
  });
}
