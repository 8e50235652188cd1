import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ToolError } from 'toolbox-native';

const home = realpathSync(mkdtempSync(join(tmpdir(), 'toolbox-test-')));
process.on('exit', () => rmSync(home, { recursive: true, force: true }));

/** A new folder with these files. A name that ends in a slash is a folder. */
export function scratch(files = {}) {
  const root = mkdtempSync(join(home, 'root-'));
  for (const [name, content] of Object.entries(files)) {
    const path = join(root, name);
    mkdirSync(name.endsWith('/') ? path : dirname(path), { recursive: true });
    if (!name.endsWith('/')) writeFileSync(path, content);
  }
  return root;
}

/** Asserts that a promise, or a function, fails with this code. Gives the error. */
export async function failsWith(code, work, message = /./) {
  const outcome = await Promise.resolve(work)
    .then((value) => (typeof work === 'function' ? work() : value))
    .then(
      (value) => assert.fail(`Expected ${code}, got ${JSON.stringify(value)?.slice(0, 300)}`),
      (error) => error,
    );
  assert.ok(outcome instanceof ToolError, outcome);
  assert.equal(outcome.code, code, `Expected ${code}, got ${outcome.code}: ${outcome.message}`);
  assert.match(outcome.message, message);
  return outcome;
}

/** Every page of a call, by following `next`. */
export async function allPages(tool, input, options) {
  const pages = [await tool.execute(input, options)];
  while (pages.at(-1).next) {
    pages.push(await tool.execute({ ...input, ...pages.at(-1).next }, options));
    assert.ok(pages.length < 100_000, 'paging does not end');
  }
  return pages;
}

/** Seeded randomness (a 32-bit linear congruential generator), so that a failure repeats. */
export function seeded(seed) {
  let state = seed;
  const below = (count) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * count);
  };
  const pick = (items) => items[below(items.length)];
  const some = (max, make) => Array.from({ length: below(max + 1) }, (_, index) => make(index));
  return { below, pick, some };
}

/** Test options that skip, with a notice, unless these environment variables are set. */
export function needs(...variables) {
  const missing = variables.filter((name) => !process.env[name]);
  return { skip: missing.length > 0 && `needs ${missing.join(' and ')}` };
}

export const POSIX = { skip: process.platform === 'win32' && 'needs POSIX' };

/** Runs a module's text in a new process of this runtime, in the project. Gives what it prints. */
export function runScript(code, env = {}) {
  const flags = process.versions.bun ? [] : ['--input-type=module'];
  return execFileSync(process.execPath, [...flags, '-e', code], {
    cwd: new URL('../..', import.meta.url),
    env: { ...process.env, ...env },
    encoding: 'utf8',
    timeout: 120_000,
  });
}

/** The folder of a group of outside packages, under `__test__/peers`. `.ci/run` installs them. */
export function peers(group) {
  const require = createRequire(new URL(`../peers/${group}/package.json`, import.meta.url));
  const folder = dirname(require.resolve('./package.json'));
  const isInstalled = existsSync(join(folder, 'node_modules'));
  return {
    folder,
    skip: !isInstalled && `needs npm ci in __test__/peers/${group}`,
    load: (name) => import(pathToFileURL(require.resolve(name)).href),
  };
}
