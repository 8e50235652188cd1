// What the build scripts share. It needs no installed package.

import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

/** @param {string} message @returns {never} */
export function fail(message) {
  console.error(message);
  process.exit(1);
}

/**
 * Runs a program in the project's root, and exits if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
export function run(program, args, options = {}) {
  // On Windows, npm is a batch file.
  const shell = program === 'npm' && process.platform === 'win32';
  const result = spawnSync(program, args, { cwd: ROOT, stdio: 'inherit', shell, ...options });
  if (result.error) fail(`Cannot run ${program}: ${result.error.message}`);
  if (result.status !== 0) process.exit(result.status ?? 1);
  return String(result.stdout ?? '');
}

/** Whether a program is on the PATH and works. @param {string} program */
export function hasProgram(program) {
  return spawnSync(program, ['--version']).status === 0;
}

/** @param {string} folder Relative to the root. @returns {Record<string, any>} */
export function readManifest(folder = '.') {
  return JSON.parse(readFileSync(join(ROOT, folder, 'package.json'), 'utf8'));
}

/** @param {string} path @param {Buffer} content */
export function holds(path, content) {
  return existsSync(path) && readFileSync(path).equals(content);
}

/** Leaves an unchanged file alone, so that nothing after it turns stale.
 * @param {string} name @param {string} text */
export function update(name, text) {
  if (!holds(join(ROOT, name), Buffer.from(text))) writeFileSync(join(ROOT, name), text);
}

/**
 * Whether `output` is missing, or older than any file in `inputs`. Paths are relative to the root.
 * @param {string} output
 * @param {string[]} inputs
 */
export function isStale(output, inputs) {
  const target = join(ROOT, output);
  if (!existsSync(target)) return true;
  return inputs.some((input) => lastChange(join(ROOT, input)) > statSync(target).mtimeMs);
}

/** @param {string} path @returns {number} */
function lastChange(path) {
  const stats = statSync(path);
  const children = stats.isDirectory() ? readdirSync(path) : [];
  return Math.max(stats.mtimeMs, ...children.map((name) => lastChange(join(path, name))));
}
