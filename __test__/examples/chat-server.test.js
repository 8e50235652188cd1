import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const question = (user, task) => `${user} sends {"text":"Tick off todo.md"}
Approve this?
--- a/todo.md
+++ b/todo.md
@@ -1 +1 @@
-- [ ] ${task}
+- [x] ${task}`;

test('two users each see their own diff, and answer after a restart', async () => {
  const path = fileURLToPath(new URL('../../examples/chat-server.js', import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, [path], { timeout: 100_000 });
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
