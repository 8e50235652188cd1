// Which session a call works in, and what it is sent.

import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import {
  cached,
  codingToolkit,
  createSearchTextTool,
  createSubprocessTool,
  deleteFile,
  fileToolkit,
  listFiles,
  readFile,
  webFetch,
} from 'toolbox-native';
import { HOSTS } from '../support/hosts.js';
import { failsWith, scratch } from '../support/index.js';
import { LINUX, observed, shellSession } from '../support/sessions.js';

const notes = (text) => scratch({ 'notes.txt': text });
const has = (root) => existsSync(join(root, 'notes.txt'));

for (const { name, major, run } of HOSTS) {
  test(`${name}: the tools work in the session, and not on the host`, LINUX, async () => {
    const [host, remote] = [notes('host'), notes('remote')];
    const session = shellSession(remote);
    const start = process.cwd();
    process.chdir(host);
    try {
      const { tools } = codingToolkit(major === 7 ? {} : { session });
      await run(
        tools,
        function* () {
          assert.equal(
            (yield { tool: 'read_file', input: { path: 'notes.txt' } }).content,
            'remote',
          );
          assert.equal(
            (yield { tool: 'run_command', input: { command: 'rm notes.txt' } }).exitCode,
            0,
          );
          return 'Done.';
        },
        major === 7 ? { experimental_sandbox: session } : {},
      );
    } finally {
      process.chdir(start);
    }
    assert.deepEqual([has(host), has(remote)], [true, false]);
  });
}

test("the option wins over the call's sandbox, and false keeps to the host", LINUX, async () => {
  const call = { experimental_sandbox: shellSession(notes('call')) };
  const read = async (options) =>
    (await readFile(options).execute({ path: 'notes.txt' }, call)).content;
  assert.equal(await read({}), 'call');
  assert.equal(await read({ session: shellSession(notes('own')) }), 'own');
  assert.equal(await read({ session: false, root: notes('host') }), 'host');
});

test('a session that is missing fails the call, and the host is left alone', LINUX, async () => {
  const root = notes('host');
  const input = { path: 'notes.txt' };
  for (const nothing of [undefined, null, false, {}]) {
    const tool = deleteFile({ root, session: async () => nothing });
    await failsWith('invalid_config', tool.execute(input), /`session` must return/);
  }
  const call = { experimental_sandbox: { readTextFile() {} } };
  await failsWith('invalid_config', deleteFile({ root }).execute(input, call), /`run` or `spawn`/);
  for (const create of [deleteFile, codingToolkit, fileToolkit]) {
    await failsWith('invalid_config', () => create({ session: undefined }), /`session` must be/);
  }
  const session = shellSession(root);
  const fs = { readFile() {}, writeFile() {}, readdir() {} };
  await failsWith('invalid_config', () => fileToolkit({ fs, session }), /not both/);
  await failsWith('invalid_config', () => webFetch({ session }), /only for the file and command/);
  await failsWith(
    'invalid_config',
    deleteFile({ session, root: 'absent' }).execute(input),
    /absent/,
  );
  assert.ok(has(root));
});

test('users share a toolkit, and neither results nor jobs', LINUX, async () => {
  const sessions = { a: shellSession(notes('of a')), b: shellSession(notes('of b')) };
  const session = ({ context }) => sessions[context];
  const query = { query: 'of' };
  for (const [tool, callOf] of [
    [cached(createSearchTextTool({ session })), (context) => ({ context })],
    [cached(createSearchTextTool({ session }), { key: () => 'all' }), (context) => ({ context })],
    [cached(createSearchTextTool()), (user) => ({ experimental_sandbox: sessions[user] })],
  ]) {
    const found = await Promise.all([...'abab'].map((user) => tool.execute(query, callOf(user))));
    assert.deepEqual(
      found.map(({ matches }) => matches[0].preview),
      ['of a', 'of b', 'of a', 'of b'],
    );
  }
  const kit = codingToolkit({ session, root: scratch() });
  const start = { command: 'sleep 600', background: true };
  const { jobId } = await kit.tools.run_command.execute(start, { context: 'a' });
  const output = (context) => kit.tools.job.execute({ operation: 'output', jobId }, { context });
  await failsWith('not_found', output('b'));
  assert.equal((await output('a')).running, true);
  await kit.close();
  await failsWith('not_found', output('a'));
});

test("a session is sent none of the server's environment", LINUX, async () => {
  process.env.TOOLBOX_TEST_PLAIN = 'plain-value-of-the-host';
  const session = observed(shellSession(notes('a')));
  await session.run({ command: 'git init -q' });
  const { tools } = codingToolkit({ session, env: { GIVEN: 'given' } });
  const { stdout } = await tools.run_command.execute({ command: 'env' });
  assert.match(stdout, /^GIVEN=given$/m);
  await tools.git_diff.execute({});
  await failsWith('outside_root', tools.read_file.execute({ path: '~/a' }));
  const sent = JSON.stringify(session.trips.map(({ request }) => request));
  for (const value of ['plain-value', process.env.PATH, process.cwd()])
    assert.ok(!sent.includes(value), value);
});

test('a rule of our own sandbox is not dropped in silence', LINUX, async () => {
  const tool = createSubprocessTool({
    session: shellSession(scratch()),
    sandbox: { network: false },
  });
  await failsWith('sandbox_unavailable', tool.execute({ command: 'true' }), /network/);
});

test('round trips are few, and protected files do not travel', LINUX, async () => {
  const secret = 'needle-4f9a8b7c6d5e';
  const files = {
    '.gitignore': 'dist\n',
    '.env': `API_KEY=${secret}`,
    'a/id_rsa': secret,
    'dist/a.js': secret,
  };
  for (let index = 0; index < 3000; index++) {
    files[`package${index % 10}/folder${index % 300}/module${index}.ts`] =
      `const needle = ${index};\n`;
  }
  const root = scratch(files);
  const session = observed(shellSession(root));
  const { tools } = codingToolkit({ session });
  const trips = async (tool, input) => {
    session.trips.length = 0;
    await tools[tool].execute(input);
    return session.trips.length;
  };
  const path = 'package1/folder1/module1.ts';
  assert.equal(await trips('read_file', { path }), 2);
  assert.equal(await trips('run_command', { command: 'ls', cwd: 'package1' }), 2);
  assert.equal(
    await trips('edit_file', { path, edits: [{ oldText: '= 1', newText: '= one' }] }),
    4,
  );
  assert.equal(readFileSync(join(root, path), 'utf8'), 'const needle = one;\n');
  for (const [tool, input] of [
    ['list_files', { recursive: true }],
    ['search_text', { query: 'needle' }],
    ['search_text', { query: '= 2999;' }],
    ['search_text', { query: 'needle.*2999' }],
    ['search_text', { query: '\\d{5}', regex: true }],
  ]) {
    assert.ok((await trips(tool, input)) <= 10, `${session.trips.length} for ${input.query}`);
    const sent = session.trips.map(
      ({ request }) => `${request.command}${Buffer.from(request.content ?? '')}`,
    );
    assert.doesNotMatch(sent.join(), /id_rsa|\/\.env|dist\/a/);
    const received = session.trips.map(({ result }) => result?.stdout ?? '').join();
    const decoded = [...received.matchAll(/contents\|\n([\w+/=\n]+)/g)].map(([, text]) =>
      atob(text.replace(/toolbox$/, '')),
    );
    assert.ok(![received, ...decoded].join().includes(secret));
  }
  const walks = [{ session }, { root }].map((options) =>
    listFiles(options).execute({ recursive: true }),
  );
  const [remote, local] = await Promise.all(walks);
  assert.deepEqual(remote, local);
});
