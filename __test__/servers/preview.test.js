import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import * as toolbox from 'toolbox-native';
import { failsWith, POSIX, scratch } from '../support/index.js';

const FILES = {
  'a.txt': 'one\ntwo\n',
  'b.txt': 'bee\n',
  empty: '',
  'dir/x': 'x\n',
  'dir/in/y': 'y\n',
};
const v4a = (...lines) => ({ patch: ['*** Begin Patch', ...lines, '*** End Patch'].join('\n') });
const gone = (path, line) =>
  `--- a/${path}\n+++ /dev/null\n${line ? `@@ -1 +0,0 @@\n-${line}\n` : ''}`;
const CHANGED = '--- a/a.txt\n+++ b/a.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n';
const ADDED = '--- /dev/null\n+++ b/new/c\n@@ -0,0 +1 @@\n+sea\n';

function setUp(files = FILES, options = {}) {
  const root = scratch(files);
  return { root, ...toolbox.codingToolkit({ root, sandbox: 'auto', ...options }).tools };
}

function snapshot(root) {
  return readdirSync(root, { recursive: true })
    .sort()
    .map((name) => [name, statSync(join(root, name))])
    .map(([name, it]) => [name, it.mtimeMs, it.isFile() && readFileSync(join(root, name), 'hex')]);
}

const CASES = [
  ['write_file', { path: 'a.txt', content: 'one\n2\n' }, CHANGED],
  ['write_file', { path: 'new/c', content: 'sea\n' }, ADDED],
  ['write_file', { path: 'c', content: '' }, '--- /dev/null\n+++ b/c\n'],
  [
    'write_file',
    { path: 'c', content: 'AAEC', encoding: 'base64' },
    'Binary files /dev/null and b/c differ\n',
  ],
  ['edit_file', { path: 'a.txt', edits: [{ oldText: 'two', newText: '2' }] }, CHANGED],
  ['delete_file', { path: 'b.txt' }, gone('b.txt', 'bee')],
  ['delete_file', { path: 'empty' }, gone('empty')],
  ['delete_file', { path: 'dir', recursive: true }, gone('dir/in/y', 'y') + gone('dir/x', 'x')],
  [
    'apply_patch',
    v4a(
      '*** Update File: a.txt',
      '-two',
      '+2',
      '*** Add File: new/c',
      '+sea',
      '*** Delete File: b.txt',
    ),
    CHANGED + ADDED + gone('b.txt', 'bee'),
  ],
  ['apply_patch', v4a('*** Update File: a.txt', '*** Move to: c'), '--- a/a.txt\n+++ b/c\n'],
  [
    'apply_patch',
    v4a('*** Update File: a.txt', '*** Move to: b.txt'),
    `${gone('b.txt', 'bee')}--- a/a.txt\n+++ b/b.txt\n`,
  ],
];

for (const [name, input, diff] of CASES) {
  test(`${name} shows ${JSON.stringify(input)} and changes nothing`, async () => {
    const { root, [name]: tool } = setUp();
    const before = snapshot(root);
    assert.deepEqual(await tool.preview(input), { diff });
    assert.deepEqual(snapshot(root), before);
    await tool.execute(input);
    assert.notDeepEqual(snapshot(root), before);
  });
}

test('a write shows the bytes that it would store', async () => {
  const { write_file } = setUp({ a: 'one\r\ntwo\r\n' });
  assert.deepEqual(await write_file.preview({ path: 'a', content: 'one\ntwo\n' }), { diff: '' });
});

test('a preview is refused wherever the call is, in the same words', async () => {
  const tools = setUp({ ...FILES, '.env': 'KEY=1', 'kept/.env': 'KEY=1' });
  const chat = { messages: [{ role: 'user', content: 'Hello.' }] };
  for (const [code, name, input] of [
    ['not_read', 'write_file', { path: 'a.txt', content: '' }],
    ['protected_path', 'write_file', { path: '.env', content: '', overwrite: true }],
    ['outside_root', 'write_file', { path: '../a', content: '' }],
    ['invalid_input', 'write_file', { content: '' }],
    ['no_match', 'edit_file', { path: 'a.txt', edits: [{ oldText: 'absent', newText: '' }] }],
    ['not_empty', 'delete_file', { path: 'dir' }],
    ['protected_path', 'delete_file', { path: 'kept', recursive: true }],
    ['not_read', 'apply_patch', v4a('*** Add File: a.txt', '+new')],
  ]) {
    const { message } = await failsWith(code, tools[name].preview(input, chat));
    assert.equal((await failsWith(code, tools[name].execute(input, chat))).message, message);
  }
});

test('a preview does not count as having seen the file', async () => {
  const { write_file, read_file } = setUp(FILES, { scope: 'previews' });
  const input = { path: 'a.txt', content: 'one\n2\n' };
  await write_file.preview({ ...input, overwrite: true }, {});
  await failsWith('not_read', write_file.execute(input, {}));
  await read_file.execute({ path: 'a.txt' }, {});
  assert.equal((await write_file.preview(input, {})).diff, CHANGED);
  await write_file.execute(input, {});
});

test('a long diff says that it is cut, and still names every file', async () => {
  const long = Array.from({ length: 500 }, (_, line) => `line ${line}\n`).join('');
  const tools = setUp({ 'dir/a': long, 'dir/b': long, 'dir/c': 'c' }, { maxOutputBytes: 1000 });
  const everyFile = /a\/dir\/a\n.*a\/dir\/b\n.*a\/dir\/c\n/s;
  for (const [name, input, names] of [
    ['delete_file', { path: 'dir', recursive: true }, everyFile],
    ['apply_patch', v4a(...['a', 'b', 'c'].map((it) => `*** Delete File: dir/${it}`)), everyFile],
    ['write_file', { path: 'new', content: long }, /b\/new/],
    ['edit_file', { path: 'dir/c', edits: [{ oldText: 'c', newText: long }] }, /b\/dir\/c/],
  ]) {
    const { diff, truncated } = await tools[name].preview(input);
    assert.ok(truncated && diff.length < 1100, diff);
    assert.match(diff, names);
    assert.match(diff, /\n\\ The diff is cut.*\n$/);
  }
});

test('a link, an empty folder and an odd name show as themselves', POSIX, async () => {
  const files = { '.env': 'KEY=1', 'dir/': '', 'void/': '', 'odd/a\n+b': '' };
  const { root, delete_file } = setUp(files);
  symlinkSync('../.env', join(root, 'dir/link'));
  const diffOf = async (path) => (await delete_file.preview({ path, recursive: true })).diff;
  assert.equal(await diffOf('dir'), gone('dir/link'));
  assert.equal(await diffOf('void'), gone('void/'));
  assert.equal(await diffOf('odd'), '--- "a/odd/a\\n+b"\n+++ /dev/null\n');
});

test('a name cannot add lines to the diff of an edit', POSIX, async () => {
  const path = 'a\n+b';
  const { edit_file } = setUp({ [path]: 'old\n' });
  const { diff } = await edit_file.preview({ path, oldString: 'old', newString: 'new' });
  assert.equal(diff, '--- "a/a\\n+b"\n+++ "b/a\\n+b"\n@@ -1 +1 @@\n-old\n+new\n');
});

test('a file that may go with its folder, but not be read, shows by name only', async () => {
  const files = { 'node_modules/x/.env': 'KEY=hunter2', 'node_modules/x/id_rsa': 'hunter2' };
  const { delete_file, read_file } = setUp(files);
  await failsWith('protected_path', read_file.execute({ path: 'node_modules/x/.env' }));
  const { diff } = await delete_file.preview({ path: 'node_modules', recursive: true });
  assert.equal(
    diff,
    Object.keys(files)
      .map((path) => gone(path))
      .join(''),
  );
});

test('it works through an adapter, with a root by call, and inside the wrappers', async () => {
  const fs = {
    readFile: (path) => (path === '/me/a.txt' ? FILES['a.txt'] : undefined),
    readdir() {},
    writeFile: assert.fail,
  };
  const { file_write } = toolbox.fileToolkit({ fs, root: ({ context }) => context }).tools;
  const limited = toolbox.rateLimited(file_write, { maxCalls: 1, windowMs: 60_000 });
  const tool = toolbox.neverThrow(toolbox.logged(limited, { logFn() {} }));
  const input = { path: 'a.txt', content: 'one\n2\n', overwrite: true };
  for (const _ of [1, 2])
    assert.equal((await tool.preview(input, { context: '/me' })).diff, CHANGED);
});

test('the tools that change files have a preview, and no others', () => {
  const has = (tools) => Object.keys(tools).filter((name) => tools[name].preview);
  assert.deepEqual(has(toolbox), ['applyPatch', 'deleteFile', 'editFile', 'writeFile']);
  assert.deepEqual(has(toolbox.fileToolkit().tools), ['file_write']);
});
