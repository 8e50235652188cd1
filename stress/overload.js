// Loads that nothing but the process's budget bounds. Each runs twice, in a process of its own:
// under a cap of 1 GiB and 256 descriptors, and with the defaults of a machine that has no cap.
// `node stress/overload.js [load…]` runs some of them.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const LOADS = [
  'long-line',
  'fetches',
  'searches',
  'edits',
  'sessions',
  'conversations',
  'roots',
  'threads',
];
const CAPS = { capped: [`--data=${1 << 30}`, '--nofile=256'], uncapped: [] };

const failed = [];
for (const load of process.argv.length > 2 ? process.argv.slice(2) : LOADS) {
  const script = fileURLToPath(new URL(`overload/${load}.js`, import.meta.url));
  for (const [name, caps] of Object.entries(CAPS)) {
    console.log(`-- ${load}, ${name}`);
    const options = { stdio: 'inherit', timeout: 240_000 };
    const { status } = spawnSync('prlimit', [...caps, '--', process.execPath, script], options);
    if (status !== 0) failed.push(`${load}, ${name}`);
  }
}
assert.deepEqual(failed, []);
