// 500 calls each on two remotes that never answer and on one that is slow. Others are still served.

import assert from 'node:assert/strict';
import { measure, PATIENT, times } from './measure.js';
import { slowRemote } from './remote.js';

const hung = [1, 2].map(() => slowRemote(Infinity, { timeoutMs: 5000 }));
const [busy, quiet] = [slowRemote(20, PATIENT), slowRemote(20)];
await quiet.read();

let slowest = 0;
async function useQuietOne() {
  for (let call = 0; call < 20; call++) {
    const start = performance.now();
    assert.equal(await quiet.read(), 'x');
    slowest = Math.max(slowest, performance.now() - start);
  }
}

const { p99 } = await measure(() =>
  Promise.all([
    times(1000, (n) => assert.rejects(hung[n % 2].read(), { code: 'timeout', retryable: true })),
    times(500, async () => assert.equal(await busy.read(), 'x')),
    useQuietOne(),
  ]),
);
console.log(`Another remote's slowest read: ${slowest.toFixed(0)} ms`);
assert.ok(slowest < 1000, 'a remote waited for another');
assert.ok(p99 < 50, "another root's read was held up");
