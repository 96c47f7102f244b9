import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { openVadWeb, runVadNode } from '../../tests/ort/clients.js';
import { pack } from '../../tests/package/pack.js';
import { launchBrowser, projectRoot } from '../../tests/support/browser.js';

export const title = 'Published onnxruntime clients on the sample clip, switched by an alias';
export const optional = true;

function* timeRows(client, ours, peer, peerName) {
  yield {
    name: `${client}, from start to the clip's speech`,
    unit: 'ms',
    ours: ours.coldMs,
    peer: peer.coldMs,
    peerName,
  };
  yield { name: `${client}, the clip again`, unit: 'ms', ours: ours.warmMs, peer: peer.warmMs, peerName };
}

async function inBrowser(browser, aliased) {
  const client = await openVadWeb(browser, { aliased });
  const times = await client.findSpeech();
  let bytes = 0;
  for (const url of client.downloads) bytes += gzipSync(await (await fetch(url)).arrayBuffer()).length;
  await client.close();
  return { ...times, kilobytes: bytes / 1000 };
}

/** Installs a package by itself under build/, and returns its folder and the megabytes that it takes with all it needs. */
function install(name, source = name) {
  const prefix = path.join(projectRoot, 'build', 'clients', name);
  fs.mkdirSync(prefix, { recursive: true });
  execFileSync('npm', ['install', '--prefix', prefix, '--ignore-scripts', '--silent', source]);
  const sizes = fs.readdirSync(prefix, { recursive: true }).map((file) => fs.lstatSync(path.join(prefix, file)).size);
  return { folder: path.join(prefix, 'node_modules', name), megabytes: sizes.reduce((sum, size) => sum + size) / 1e6 };
}

export async function* rows() {
  const browser = await launchBrowser();
  const [ours, peer] = [await inBrowser(browser, true), await inBrowser(browser, false)];
  await browser.close();
  yield* timeRows('vad-web', ours, peer);
  yield { name: 'vad-web, code downloaded, gzipped', unit: 'KB', ours: ours.kilobytes, peer: peer.kilobytes };

  const peerName = 'onnxruntime-node';
  const native = install(peerName);
  yield* timeRows(
    'vad-node',
    runVadNode(path.join(projectRoot, 'tests/ort/alias')),
    runVadNode(native.folder),
    peerName,
  );
  const tarball = pack(path.join(projectRoot, 'build'));
  yield {
    name: 'vad-node, runtime installed',
    unit: 'MB',
    ours: install('pulsify', tarball).megabytes,
    peer: native.megabytes,
    peerName,
  };
}
