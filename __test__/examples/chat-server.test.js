import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { convertToModelMessages } from 'ai';
import { scratch } from '../support/index.js';

const PROGRAM = fileURLToPath(new URL('../../examples/chat-server.js', import.meta.url));

const question = (user, task) => `${user} sends {"text":"Tick off todo.md"}
Approve this?
--- a/todo.md
+++ b/todo.md
@@ -1 +1 @@
-- [ ] ${task}
+- [x] ${task}`;

test('two users each see their own diff, and answer after a restart', async () => {
  const { stdout } = await promisify(execFile)(process.execPath, [PROGRAM], { timeout: 100_000 });
  assert.equal(
    stdout.replace(/(?<=I cannot\.).*outside.*/, ''),
    `${question('one', 'water the plants')}
${question('two', 'pay the rent')}
The server restarts.
one sends {"approved":true}
Done.
two sends {"approved":false}
I have left it as it was.
two sends {"text":"Tick off ../one/todo.md"}
I cannot.
one has: - [x] water the plants
two has: - [ ] pay the rent
`,
  );
});

/** Starts the server, and leaves it waiting for the answer of the user `one`. */
async function withQuestion(talk) {
  const folder = scratch({ 'homes/one/todo.md': '- [ ] task\n' });
  const server = spawn(process.execPath, [PROGRAM, folder]);
  try {
    const { port } = JSON.parse(await once(server.stdout, 'data'));
    const [url, headers] = [`http://127.0.0.1:${port}`, { authorization: 'Bearer one' }];
    const send = (turn) => fetch(url, { method: 'POST', headers, body: JSON.stringify(turn) });
    await send({ text: 'Tick off todo.md' });
    const read = (path) => readFileSync(join(folder, path), 'utf8');
    await talk({ url, headers, send, read });
  } finally {
    server.kill();
  }
}

// A provider refuses a chat in which a call has no result.
for (const approved of [undefined, true]) {
  test(`a message with approved: ${approved} ends the open call as denied`, () =>
    withQuestion(async ({ send, read }) => {
      await send({ text: 'Tick off other.md', approved });
      const messages = await convertToModelMessages(JSON.parse(read('one.json')));
      const parts = messages.flatMap(({ content }) => content);
      const idsOf = (kind) => parts.filter(({ type }) => type === kind).map((it) => it.toolCallId);
      assert.equal(idsOf('tool-call').length, 3);
      assert.deepEqual(idsOf('tool-result'), idsOf('tool-call'));
      assert.equal(read('homes/one/todo.md'), '- [ ] task\n');
    }));
}

test("a user's second request is refused while the first runs", () =>
  withQuestion(async ({ url, headers, send, read }) => {
    const first = request(url, { method: 'POST', headers: { ...headers, expect: '100-continue' } });
    await once(first, 'continue');
    assert.equal((await send({ approved: true })).status, 409);
    const [reply] = await once(first.end('{"approved":true}'), 'response');
    assert.equal((await json(reply)).text, 'Done.');
    assert.equal(read('homes/one/todo.md'), '- [x] task\n');
  }));
