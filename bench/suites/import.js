// The time that an import adds to a cold start. Each sample is a new process.

import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, readManifest } from '../../scripts/shell.js';
import { median, speedRow } from '../measure.js';

const PEERS = ['ai', 'zod', 'fast-glob', 'nano-spawn', 'duck-duck-scrape'];
const ROUNDS = 21;

/** @param {string[]} names @param {string} cwd */
function timeImport(names, cwd) {
  const code = `const start = performance.now();
    await Promise.all(${JSON.stringify(names)}.map((name) => import(name)));
    const elapsed = performance.now() - start;
    console.log(String(elapsed));`;
  return Number(execFileSync(process.execPath, ['--input-type=module', '-e', code], { cwd }));
}

/** Lays the build out as an install does, so that the search for the binary counts too.
 * @param {string} folder */
function install(folder) {
  const main = readManifest();
  const isGlibc = 'glibcVersionRuntime' in process.report.getReport().header;
  const suffix = { linux: isGlibc ? '-gnu' : '-musl', win32: '-msvc' }[process.platform] ?? '';
  const binary = readManifest(`npm/${process.platform}-${process.arch}${suffix}`);
  for (const manifest of [main, { ...binary, version: main.version }]) {
    const home = join(folder, 'node_modules', manifest.name);
    mkdirSync(home, { recursive: true });
    writeFileSync(join(home, 'package.json'), JSON.stringify(manifest));
    copyFileSync(join(ROOT, manifest.main), join(home, manifest.main));
  }
}

/** @param {string} folder */
export default async function (folder) {
  install(folder);
  const turns = { ours: [], theirs: [] };
  for (let round = 0; round < ROUNDS; round++) {
    turns.ours.push(timeImport(['toolbox-native'], folder));
    turns.theirs.push(timeImport(PEERS, join(ROOT, 'bench')));
  }
  return [
    speedRow({
      work: 'Import the package',
      peer: PEERS.join(', '),
      ours: median(turns.ours),
      theirs: median(turns.theirs),
      turns,
      floor: 5,
      goal: 10,
    }),
  ];
}
