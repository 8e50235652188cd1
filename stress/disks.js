// A full disk and a read-only folder give a clear error, and keep the old file.
// The disk is a small tmpfs, in a mount namespace that ends with this script.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deleteFile, editFile, writeFile } from 'toolbox-native';
import { failsWith, scratch } from '../__test__/support/index.js';

const root = process.argv[2];

async function changesFail(code, message) {
  const content = 'new'.repeat(500_000);
  for (const call of [
    () => writeFile({ root }).execute({ path: 'kept', content }),
    () => writeFile({ root }).execute({ path: 'other', content }),
    () =>
      editFile({ root }).execute({ path: 'kept', edits: [{ oldText: 'old', newText: content }] }),
  ]) {
    console.log(`${code}: ${(await failsWith(code, call, message)).message}`);
    assert.deepEqual(
      [readdirSync(root), readFileSync(join(root, 'kept'), 'utf8')],
      [['kept'], 'old'],
    );
  }
}

if (root) {
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=1m', 'tmpfs', root]);
  writeFileSync(join(root, 'kept'), 'old');
  await changesFail('io', /disk is full/);
  execFileSync('mount', ['-o', 'remount,ro', root]);
  await changesFail('permission_denied', /read-only/);
  await failsWith('permission_denied', deleteFile({ root }).execute({ path: 'kept' }));
} else {
  const command = [process.execPath, process.argv[1], scratch()];
  execFileSync('unshare', ['--map-root-user', '--mount', ...command], { stdio: 'inherit' });
}
