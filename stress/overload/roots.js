// 300 roots each fill a package cache and a temporary folder, and some earn an index. Those that are
// then deleted give all of it back, and so do those that are left alone.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync, readlinkSync, rmSync } from 'node:fs';
import { codingToolkit } from 'toolbox-native';
import { scratch } from '../../__test__/support/index.js';
import { NEEDLE, sourceTree } from '../../bench/trees.js';
import { eventually, measure, megabytes, PATIENT, times } from './measure.js';

const temporary = scratch();
Object.assign(process.env, { TMPDIR: temporary, TOOLBOX_IDLE_SECONDS: '3', TOOLBOX_DISK_MB: '20' });

const FILL = `mkdir -p "$GOMODCACHE/m" && head -c 1000000 /dev/urandom > "$GOMODCACHE/m/a" &&
  chmod -R a-w "$GOMODCACHE/m" && head -c 100000 /dev/urandom > "$TMPDIR/b"`;
const roots = Array.from({ length: 400 }, () => scratch());
const isLarge = (n) => n % 20 === 0;
for (const root of roots.filter((_, n) => isLarge(n))) sourceTree(root, 2100, 2000);

function diskMegabytes() {
  // `du` fails when a file goes while it counts.
  const script = 'du -sm "$0" 2>/dev/null; true';
  return Number.parseInt(execFileSync('sh', ['-c', script, temporary]), 10);
}

function indexCount() {
  const isQueue = (descriptor) => {
    try {
      return readlinkSync(`/proc/self/fd/${descriptor}`).includes('inotify');
    } catch {
      return false; // It has just been closed.
    }
  };
  return readdirSync('/proc/self/fd').filter(isQueue).length;
}

async function use(n) {
  const { tools } = codingToolkit({ root: roots[n], ...PATIENT });
  assert.equal((await tools.run_command.execute({ command: FILL })).exitCode, 0);
  for (let call = 0; isLarge(n) && call < 3; call++) {
    assert.ok((await tools.search_text.execute({ query: NEEDLE })).matches.length > 0);
  }
}

const state = () => `${diskMegabytes()} MB of disk, ${indexCount()} indexes, ${megabytes()} MB`;
const before = megabytes();
// A command that runs has a thread for its sandbox, and up to 256 run at once.
await measure(() => times(300, use), 100 + 256);
console.log(`300 roots in use: ${state()}`);
assert.ok(diskMegabytes() > 8 && indexCount() > 0, 'the load left nothing to give back');
for (const root of roots.slice(0, 300)) rmSync(root, { recursive: true });
await eventually(() => diskMegabytes() <= 2 && indexCount() === 0, state);
console.log(`Once they are deleted: ${state()}`);

await times(100, (n) => use(300 + n));
console.log(`100 more in use: ${state()}`);
// Half of the disk's budget is for the caches of idle roots.
await eventually(() => diskMegabytes() <= 12 && indexCount() === 0, state);
await eventually(() => megabytes() < before + 100, state);
console.log(`Once they are idle: ${state()}`);
