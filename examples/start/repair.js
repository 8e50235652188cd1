// The task for the small project in shop/, whose second test fails on purpose.

import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { scratchCopy } from './scratch.js';

export const task = 'A test fails. Find the cause, fix it and show the change.';

/** A copy of the project as a git repository, with this package's own vitest linked in. */
export function prepare() {
  const root = scratchCopy(fileURLToPath(new URL('shop', import.meta.url)));
  const vitest = dirname(fileURLToPath(import.meta.resolve('vitest/package.json')));
  mkdirSync(join(root, 'node_modules'));
  symlinkSync(vitest, join(root, 'node_modules/vitest'), 'junction');
  writeFileSync(join(root, '.gitignore'), 'node_modules\n');
  const settings = ['user.name=example', 'user.email=example@example.test', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '.'], ['commit', '--no-verify', '-m', 'Start']]) {
    const flags = settings.flatMap((setting) => ['-c', setting]);
    execFileSync('git', [...flags, ...args], { cwd: root, stdio: 'pipe' });
  }
  return root;
}

/** @returns {import('../scripted-model.js').Script} */
export function* script() {
  yield { tool: 'run_vitest', input: {} };
  const { matches } = yield { tool: 'search_text', input: { query: 'function totalPrice' } };
  const { path } = matches[0];
  yield { tool: 'read_file', input: { path } };
  const edit = { oldText: 'sum + item.price', newText: 'sum + item.price * item.quantity' };
  yield { tool: 'edit_file', input: { path, edits: [edit] } };
  const { success } = yield { tool: 'run_vitest', input: {} };
  yield { tool: 'git_diff', input: {} };
  return `The total left out the quantity. The tests ${success ? 'pass now' : 'still fail'}.`;
}
