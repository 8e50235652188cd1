// The host is killed during writes, 200 times. Each file must be wholly old or wholly new.

import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { editFile, writeFile } from 'toolbox-native';

const version = (letter) => `${letter.repeat(99)}\n`.repeat(5000);

async function writeUntilKilled(root) {
  const flip = async (change) => {
    for (let turn = 0; turn < 10_000; turn++) await change(...(turn % 2 ? 'ab' : 'ba'));
  };
  const write = (path, letter) => writeFile({ root }).execute({ path, content: version(letter) });
  await write('edited', 'b');
  process.send('writing');
  await Promise.all([
    flip((_, to) => write('written', to)),
    flip((from, to) => {
      const edits = [{ oldText: from.repeat(99), newText: to.repeat(99), replaceAll: true }];
      return editFile({ root, maxOutputBytes: 1 }).execute({ path: 'edited', edits });
    }),
  ]);
}

async function killWriters() {
  const { scratch, seeded } = await import('../__test__/support/index.js');
  const root = scratch({ written: version('a'), edited: version('a') });
  const { below } = seeded(1);
  const seen = new Set();
  for (let round = 0; round < 200; round++) {
    const child = fork(new URL(import.meta.url), [root]);
    await once(child, 'message');
    await sleep(below(40));
    child.kill('SIGKILL');
    assert.equal((await once(child, 'exit'))[1], 'SIGKILL');
    for (const name of ['written', 'edited']) {
      const content = readFileSync(join(root, name), 'utf8');
      assert.ok(content === version('a') || content === version('b'), `${name} is torn`);
      seen.add(name + content[0]);
    }
  }
  assert.equal(seen.size, 4, 'the kills did not fall among the writes');
  console.log(
    `200 kills, no torn file, ${readdirSync(root).length - 2} temporary files left behind`,
  );
}

await (process.argv[2] ? writeUntilKilled(process.argv[2]) : killWriters());
