import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import sirv from 'sirv';
import { invalid } from '../core/arguments.js';
import { PulsifyError } from '../core/errors.js';
import { ioError } from '../node/io-error.js';
import { fetchWeights, isRecipeName, recipeNames, recipes } from '../recipes/index.js';
import type { ModelFlags } from './flags.js';
import { openSubject } from './model.js';
import { print, reportError } from './terminal.js';

/** The files that are served beside the page, by their URL's path. Nothing else on the disk is. */
type Routes = Map<string, () => Uint8Array | Promise<Uint8Array>>;

const PAGE = fileURLToPath(new URL('../demo', import.meta.url));

/** `play.json`, which tells the page what to play; MODEL's files; and every recipe's weights, fetched when asked for. */
async function routesFor(name: string, flags: ModelFlags): Promise<Routes> {
  if (Object.values({ ...flags.constants, ...flags.controls }).some((value) => typeof value === 'string')) {
    throw invalid('The page takes only numbers as constants and controls. Put arrays into a pipeline module.');
  }
  const {
    model,
    sampleRate,
    options: { stepwise, ...options },
  } = await openSubject(name, flags);
  const { bytes, externalData = {}, inputs } = model.toPortable();
  const source = isRecipeName(name) ? { recipe: name } : { model: 'model/graph', inputs };
  const preset = { name: basename(name), ...source, models: 'models/', sampleRate, stepwise, options };

  const routes: Routes = new Map();
  for (const [location, data] of Object.entries(externalData)) {
    routes.set(new URL(location, 'http://localhost/model/').pathname, () => data);
  }
  for (const recipe of recipeNames) {
    const fetchAll = () => fetchWeights(recipe, { models: flags.models });
    for (const { path } of recipes[recipe].files)
      routes.set(`/models/${path}`, async () => (await fetchAll()).get(path)!);
  }
  return routes.set('/model/graph', () => bytes).set('/play.json', () => Buffer.from(JSON.stringify(preset)));
}

function serve(routes: Routes): RequestListener {
  const page = sirv(PAGE, { etag: true });
  return (request, response) => {
    // A site that points its own name at this address must not be able to read the model.
    if (!/^(localhost|127\.0\.0\.1)(:\d+)?$/.test(request.headers.host ?? ''))
      return void response.writeHead(403).end();
    const route = routes.get(request.url ?? '');
    if (!route) return page(request, response);
    Promise.resolve(route()).then(
      (bytes) => response.writeHead(200, { 'content-length': bytes.length, 'cache-control': 'no-store' }).end(bytes),
      (error) => {
        reportError(error);
        response.writeHead(502).end();
      },
    );
  };
}

export default async function play(name: string, flags: ModelFlags & { port?: number; open: boolean }): Promise<void> {
  if (!existsSync(PAGE)) throw new PulsifyError('IO', 'The live page is not built. Build it with `npm run build`.');
  const server = createServer(serve(await routesFor(name, flags)));
  await once(server.listen(flags.port ?? 0, '127.0.0.1'), 'listening').catch((error: unknown) => {
    throw ioError(`listen on port ${flags.port}`, error);
  });
  const url = `http://localhost:${(server.address() as AddressInfo).port}/?play=play.json`;
  print(`Playing ${name} at ${url}`, 'Ctrl-C stops it.');
  if (flags.open && process.stdout.isTTY) await (await import('open')).default(url);
}
