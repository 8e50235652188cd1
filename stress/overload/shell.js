// A session whose commands another process starts, as a remote sandbox's are. Started here, each
// would hold up this process's event loop, which is no cost of the package's.

import { fork } from 'node:child_process';
import { shellSession } from '../../__test__/support/sessions.js';

export function distantSession(cwd) {
  const child = fork(new URL(import.meta.url), ['serve', cwd], { serialization: 'advanced' });
  const waiting = new Map();
  let asked = 0;
  child.on('message', ({ id, result }) => {
    waiting.get(id)(result);
    waiting.delete(id);
    if (waiting.size === 0) child.channel.unref();
  });
  child.unref();
  child.channel.unref();
  const { readBinaryFile, writeBinaryFile } = shellSession(cwd);
  const run = ({ command, env }) =>
    new Promise((resolve) => {
      waiting.set(++asked, resolve);
      child.channel.ref();
      child.send({ id: asked, request: { command, env } });
    });
  return { run, readBinaryFile, writeBinaryFile };
}

if (process.argv[2] === 'serve') {
  const session = shellSession(process.argv[3]);
  process.on('message', async ({ id, request }) =>
    process.send({ id, result: await session.run(request) }),
  );
  process.on('disconnect', () => process.exit());
}
