// The system refuses every new thread for a while. Calls say so, none hangs, and all work afterwards.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { codingToolkit } from 'toolbox-native';
import { docx, paragraph } from '../../__test__/support/documents.js';

const NOBODY = 65_534;
const limits = readFileSync('/proc/self/limits', 'utf8');
// The limit does not hold for root.
if (process.getuid() === 0) process.setuid(NOBODY);
const root = mkdtempSync(join(tmpdir(), 'toolbox-threads-'));
process.on('exit', () => rmSync(root, { recursive: true }));
writeFileSync(join(root, 'a.txt'), 'pin');
writeFileSync(join(root, 'a.docx'), docx(paragraph('pin')));
const { tools } = codingToolkit({ root, sandbox: false });
const CALLS = [
  () => tools.read_file.execute({ path: 'a.txt' }),
  () => tools.read_file.execute({ path: 'a.docx' }),
  () => tools.search_text.execute({ query: 'pin' }),
  () => tools.run_command.execute({ command: 'cat a.txt' }),
];
const burst = () =>
  Promise.allSettled(Array.from({ length: 100 }, (_, n) => CALLS[n % CALLS.length]()));

// It is started first, as this process will not be able to.
const limiter = spawn('sh', [
  '-c',
  'while read most; do prlimit --pid $PPID --nproc=$most:; echo; done',
]);
async function allowThreads(most) {
  limiter.stdin.write(`${most}\n`);
  await once(limiter.stdout, 'data');
}

await CALLS[0]();
await allowThreads(1);
const errors = (await burst()).flatMap(({ reason }) => reason ?? []);
console.log(`${errors.length} of 100 calls got no thread`);
assert.ok(errors.length > 0, 'the limit did not hold');
for (const { code, retryable, message } of errors) {
  assert.match(`${code} ${retryable} ${message}`, /^io true .*more threads/);
}
await allowThreads(/processes +(\w+)/.exec(limits)[1]);
for (const { value, reason } of await burst()) assert.match(JSON.stringify(value), /pin/, reason);
limiter.stdin.end();
