// Runs the Rust tests, the type tests and the behaviour tests. `npm test` builds first.
// `--behaviour` runs only the last, which need no Rust, on the Node or Bun that runs this script.

import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fail, ROOT, run } from './shell.js';

/** These need a POSIX shell, Unix sockets or the sandbox throughout. */
const NOT_ON_WINDOWS = /^(coding-toolkit|command|docker-api|migrating)\.test/;

const files = readdirSync(join(ROOT, '__test__'))
  .filter((name) => name.endsWith('.test.js'))
  .filter((name) => process.platform !== 'win32' || !NOT_ON_WINDOWS.test(name))
  .map((name) => `./__test__/${name}`);

/** A process for each file, as Node does it. @param {string} file */
function failsOnBun(file) {
  const args = ['test', '--timeout=120000', file];
  return spawnSync(process.execPath, args, { cwd: ROOT, stdio: 'inherit' }).status !== 0;
}

if (!process.argv.includes('--behaviour')) {
  run('cargo', ['test', '--locked', '--quiet']);
  run(process.execPath, ['node_modules/typescript/bin/tsc', '-p', '__test__/types']);
}
if (process.versions.bun) {
  const failed = files.filter(failsOnBun);
  if (failed.length > 0) fail(`Failed on Bun: ${failed.join(', ')}`);
} else {
  run(process.execPath, ['--test', '--test-reporter=spec', ...files]);
}
