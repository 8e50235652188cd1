// 1,500 calls on a session and an adapter that never answer, and 500 on slow ones. A quiet session
// and the disk are still served.

import assert from 'node:assert/strict';
import { measure, PATIENT, times } from './measure.js';
import { NEVER, slowAdapter, slowSession } from './remote.js';
import { distantSession } from './shell.js';

const hungSession = slowSession(NEVER, { timeoutMs: 5000 });
const hung = [hungSession.read, hungSession.run, slowAdapter(NEVER, { timeoutMs: 5000 }).read];
const busy = [slowSession(20, PATIENT, distantSession).read, slowAdapter(20, PATIENT).read];
const quiet = slowSession(20);
await quiet.run();

let slowest = 0;
async function useQuietOne() {
  for (let round = 0; round < 10; round++) {
    for (const call of [quiet.read, quiet.run]) {
      const start = performance.now();
      assert.equal(await call(), 'x');
      slowest = Math.max(slowest, performance.now() - start);
    }
  }
}

const load = () =>
  Promise.all([
    times(1500, (n) => assert.rejects(hung[n % 3](), { code: 'timeout', retryable: true })),
    times(500, async (n) => assert.equal(await busy[n % 2](), 'x')),
    useQuietOne(),
  ]);
const { p99 } = await measure(load);
console.log(`The quiet session's slowest call: ${slowest.toFixed(0)} ms`);
assert.ok(slowest < 2500, 'a session waited for those that hang');
assert.ok(p99 < 50, "another root's read was held up");
