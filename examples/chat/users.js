// Two users of the chat server, which runs as a process of its own.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** By their `Authorization` header. This stands in for a real sign-in. */
export const USERS = new Map(['one', 'two'].map((user) => [`Bearer ${user}`, user]));

/** @param {string} program The URL of the server's module. */
export async function playUsers(program) {
  const folder = mkdtempSync(join(tmpdir(), 'chat-server-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  const listOf = (/** @type {string} */ user) => join(folder, 'homes', user, 'todo.md');
  for (const [user, task] of Object.entries({ one: 'water the plants', two: 'pay the rent' })) {
    mkdirSync(join(listOf(user), '..'), { recursive: true });
    writeFileSync(listOf(user), `- [ ] ${task}\n`);
  }

  await withServer(program, folder, async (send) => {
    await send('one', { text: 'Tick off todo.md' });
    await send('two', { text: 'Tick off todo.md' });
  });
  console.log('The server restarts.');
  await withServer(program, folder, async (send) => {
    await send('one', { approved: true });
    await send('two', { approved: false });
    await send('two', { text: 'Tick off ../one/todo.md' });
  });
  for (const user of USERS.values()) {
    console.log(`${user} has: ${readFileSync(listOf(user), 'utf8').trim()}`);
  }
}

/**
 * @param {string} program
 * @param {string} folder
 * @param {(send: (user: string, turn: object) => Promise<void>) => Promise<void>} talk
 */
async function withServer(program, folder, talk) {
  const server = spawn(process.execPath, [fileURLToPath(program), folder], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const ended = once(server, 'exit');
  try {
    const { port } = JSON.parse(`${await once(server.stdout, 'data')}`);
    await talk(async (user, turn) => {
      const headers = { authorization: `Bearer ${user}` };
      const body = JSON.stringify(turn);
      const reply = await fetch(`http://127.0.0.1:${port}`, { method: 'POST', headers, body });
      const { text, questions } = Object(await reply.json());
      console.log(`${user} sends ${body}`);
      if (text) console.log(text);
      for (const diff of questions) console.log(`Approve this?\n${diff.trimEnd()}`);
    });
  } finally {
    server.kill();
    await ended;
  }
}
