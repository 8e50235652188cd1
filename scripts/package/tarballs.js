// Packs staged copies. The committed manifest cannot name the platform packages, because `npm ci`
// fails on a version that is not published yet.

import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ADDON } from '../build/addon.js';
import { ROOT, readManifest, run } from '../shell.js';
import { TARGETS } from './platforms.js';

const { scripts: _scripts, devDependencies: _devDependencies, ...main } = readManifest();
const { GITHUB_SERVER_URL, GITHUB_REPOSITORY } = process.env;

/** Provenance is refused unless `repository` is the one that built the package. */
const repository = GITHUB_REPOSITORY
  ? { type: 'git', url: `git+${GITHUB_SERVER_URL}/${GITHUB_REPOSITORY}.git` }
  : main.repository;

/** The source of each file of the main package, by its name there. */
const mainFiles = Object.fromEntries(
  [...main.files, ...readdirSync(ROOT).filter((name) => name.startsWith('README'))]
    .filter((name) => name !== ADDON)
    .map((name) => [name, join(ROOT, name)]),
);

export function packMain() {
  const optionalDependencies = Object.fromEntries(
    Object.keys(TARGETS).map((platform) => [readManifest(`npm/${platform}`).name, main.version]),
  );
  return pack('artifacts', { ...main, optionalDependencies }, mainFiles);
}

/** @param {string} platform @param {string} library */
export function packBinary(platform, library) {
  const { version, license, engines } = main;
  const manifest = { ...readManifest(`npm/${platform}`), version, license, engines };
  return pack('artifacts', manifest, { [ADDON]: library });
}

/**
 * The main package with the binary inside, for use without a registry: pnpm and `npm ci` refuse
 * optional dependencies that they cannot look up.
 * @param {string} platform
 * @param {string} library
 */
export function packStandalone(platform, library) {
  const { os, cpu, libc } = readManifest(`npm/${platform}`);
  const files = { ...mainFiles, [ADDON]: library };
  return pack(`artifacts/${platform}`, { ...main, os, cpu, libc }, files);
}

/**
 * Gives the tarball's path from the root.
 * @param {string} folder
 * @param {object} manifest
 * @param {Record<string, string>} files
 */
function pack(folder, manifest, files) {
  const stage = mkdtempSync(join(tmpdir(), 'toolbox-package-'));
  process.on('exit', () => rmSync(stage, { recursive: true }));
  const staged = { ...manifest, repository, files: Object.keys(files) };
  writeFileSync(join(stage, 'package.json'), `${JSON.stringify(staged, null, 2)}\n`);
  for (const [name, source] of Object.entries({ ...files, LICENSE: join(ROOT, 'LICENSE') })) {
    copyFileSync(source, join(stage, name));
  }
  const name = run('npm', ['pack', '--loglevel=error'], {
    cwd: stage,
    stdio: ['ignore', 'pipe', 'inherit'],
  }).trim();
  mkdirSync(join(ROOT, folder), { recursive: true });
  copyFileSync(join(stage, name), join(ROOT, folder, name));
  return `${folder}/${name}`;
}
