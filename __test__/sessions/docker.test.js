// `dockerSession` itself, on a real engine. `on-docker.test.js` runs the tools in it.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { codingToolkit, dockerSession } from 'toolbox-native';
import { failsWith, needs, runScript, scratch } from '../support/index.js';
import { docker, removeContainers, startContainer } from '../support/sessions.js';

const dockerSocket = process.env.TOOLBOX_DOCKER_SOCKET;
const ENGINE = { ...needs('TOOLBOX_DOCKER_SOCKET'), timeout: 120_000 };
const text = (stream) => new Response(stream).text();

after(removeContainers);

function open(...flags) {
  const container = startContainer('--workdir=/work', ...flags);
  return [dockerSession({ container, dockerSocket }), container];
}

async function untilGone(container, word) {
  while (docker('exec', container, 'ps').includes(word)) await sleep(50);
}

test('its options are checked', async () => {
  for (const options of [
    {},
    { container: 'a/../b' },
    { container: 'a', cwd: 'b' },
    { container: 'a', image: 'b' },
  ]) {
    await failsWith('invalid_config', () => dockerSession(options));
  }
  const session = dockerSession({ container: 'a', dockerSocket: `${scratch()}/d.sock` });
  await failsWith(
    'unavailable',
    codingToolkit({ session }).tools.list_files.execute({}),
    /daemon does not answer/,
  );
});

test('it has the file methods of a sandbox session', ENGINE, async () => {
  const [session] = open();
  const path = `-a/it's $b.txt`;
  await session.writeTextFile({ path, content: 'one\ntwo é\nthree' });
  await session.writeFile({ path: '-a/.empty', content: new Blob([]).stream() });
  await session.run({ command: 'ln -s nowhere link; mkdir sub.', workingDirectory: '-a' });
  assert.equal(await session.readTextFile({ path, startLine: 2, endLine: 2 }), 'two é');
  assert.equal(await text(await session.readFile({ path: `/work/${path}` })), 'one\ntwo é\nthree');
  assert.deepEqual(await session.stat({ path }), { type: 'file', size: 16 });
  const entries = await session.listDirectory({ path: '-a' });
  assert.deepEqual(entries.map(({ name, type }) => `${type} ${name}`).sort(), [
    'directory sub.',
    'file .empty',
    `file it's $b.txt`,
    'symlink link',
  ]);
  assert.equal(await session.deleteFile({ path: '-a/link' }), true);
  const absent = { path: '-a/link' };
  const methods = [
    'readFile',
    'readBinaryFile',
    'readTextFile',
    'stat',
    'listDirectory',
    'deleteFile',
  ];
  assert.deepEqual(await Promise.all(methods.map((name) => session[name](absent))), [
    null,
    null,
    null,
    null,
    null,
    false,
  ]);
  await assert.rejects(session.deleteFile({ path: '-a' }), /directory/);
  await assert.rejects(session.writeTextFile({ path: '-a', content: 'x' }), /directory/);
  const large = Buffer.alloc(20 << 20, 'abc\0\xff');
  await session.writeBinaryFile({ path: 'large', content: large });
  assert.ok(large.equals(await session.readBinaryFile({ path: 'large' })));
});

test('it runs, feeds, kills and aborts commands', ENGINE, async () => {
  const [session, container] = open();
  const run = { command: 'echo "$A"; pwd >&2; exit 3', env: { A: 'a b' } };
  assert.deepEqual(await session.run(run), { exitCode: 3, stdout: 'a b\n', stderr: '/work\n' });
  const cat = await session.spawn({ command: 'cat', stdin: true });
  await new Blob(['fed']).stream().pipeTo(cat.stdin);
  assert.deepEqual([await text(cat.stdout), await cat.wait()], ['fed', { exitCode: 0 }]);
  const stubborn = await session.spawn({
    command: `trap '' TERM; echo ready; sleep 601 & sleep 601`,
  });
  await stubborn.stdout.getReader().read();
  await stubborn.kill();
  assert.equal((await stubborn.wait()).exitCode, 137);
  await untilGone(container, '601');
  const aborted = session.run({ command: 'sleep 602', abortSignal: AbortSignal.timeout(1500) });
  await assert.rejects(aborted, { name: 'TimeoutError' });
  await untilGone(container, '602');
});

test('a job neither keeps the host alive nor outlives it', ENGINE, async () => {
  const [, container] = open();
  const options = JSON.stringify({ container, dockerSocket });
  const said = runScript(`import { codingToolkit, dockerSession } from 'toolbox-native';
    const { tools } = codingToolkit({ session: () => dockerSession(${options}) });
    const { jobId } = await tools.run_command.execute({ command: 'sleep 603', background: true });
    console.log((await tools.job.execute({ operation: 'output', jobId })).running);`);
  assert.equal(said.replace(/\W|\d+m/g, ''), 'true');
  await untilGone(container, '603');
});

test('the top of a container can be searched, and a mounted file edited', ENGINE, async () => {
  const file = `${scratch({ mounted: 'a needle' })}/mounted`;
  const container = startContainer(`--volume=${file}:/mounted`);
  const { tools } = codingToolkit({ session: dockerSession({ container, dockerSocket }) });
  await tools.edit_file.execute({ path: 'mounted', edits: [{ oldText: 'a ', newText: 'the ' }] });
  const { matches } = await tools.search_text.execute({ query: 'the needle' });
  assert.deepEqual(matches, [{ path: 'mounted', line: 1, preview: 'the needle' }]);
});

test('a container that stops gives a clear error', ENGINE, async () => {
  const [session, container] = open();
  const { tools } = codingToolkit({ session });
  docker('kill', container);
  await failsWith('unavailable', tools.read_file.execute({ path: 'a' }), /is not running/);
});

test('what an ordinary user may not read is told of', ENGINE, async () => {
  const [session, container] = open();
  await session.run({
    command:
      'mkdir closed; for name in a b closed/c; do echo text > $name; done; chmod 700 b closed; mkdir -m 1777 /tmp',
  });
  docker('commit', container, container);
  const unprivileged = `${container}-user`;
  try {
    docker(
      'run',
      '-d',
      '--name',
      unprivileged,
      '--network=none',
      '--user=1000',
      container,
      'sleep',
      '900',
    );
    const { tools } = codingToolkit({
      session: dockerSession({ container: unprivileged, dockerSocket }),
    });
    const { matches, note } = await tools.search_text.execute({ query: 'text' });
    assert.deepEqual([matches.map(({ path }) => path), /unreadable/.test(note)], [['a'], true]);
    assert.match((await tools.list_files.execute({ recursive: true })).note, /unreadable/);
    await failsWith('permission_denied', tools.read_file.execute({ path: 'b' }));
    await failsWith('permission_denied', tools.list_files.execute({ path: 'closed' }));
    await failsWith('permission_denied', tools.write_file.execute({ path: 'd', content: 'd' }));
  } finally {
    docker('rm', '--force', unprivileged);
  }
});
