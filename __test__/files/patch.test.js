import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { applyPatch, codingToolkit, readFile, writeFile } from 'toolbox-native';
import { HOSTS } from '../support/hosts.js';
import { failsWith, POSIX, scratch, seeded } from '../support/index.js';

const v4a = (...lines) => ['*** Begin Patch', ...lines, '*** End Patch'].join('\n');
const apply = (root, patch, options) => applyPatch({ root }).execute({ patch }, options);

/** Every file's content, and every folder. */
function tree(root) {
  const names = fs
    .readdirSync(root, { recursive: true })
    .filter((name) => !name.startsWith('.git'));
  const content = (path) => (fs.statSync(path).isFile() ? fs.readFileSync(path, 'utf8') : null);
  return Object.fromEntries(
    names.map((name) => [name.replaceAll('\\', '/'), content(join(root, name))]),
  );
}

test('one patch adds, changes, moves and deletes', async () => {
  const root = scratch({ a: '1\n2\n', b: 'x\n', c: 'gone\n' });
  const result = await apply(
    root,
    v4a(
      '*** Add File: new/d',
      '+one',
      '',
      '+two',
      '*** Update File: a',
      ' 1',
      '-2',
      '+3',
      '',
      '*** Update File: b',
      '*** Move to: e',
      '@@',
      '-x',
      '+y',
      '*** Delete File: c',
    ),
  );
  assert.deepEqual(tree(root), { a: '1\n3\n', e: 'y\n', new: null, 'new/d': 'one\n\ntwo\n' });
  assert.match(
    applyPatch.toText(result),
    /^added new\/d\nmodified a\nrenamed b to e\ndeleted c\n\[version/,
  );
  assert.match(
    result.diff,
    /^--- \/dev\/null\n\+\+\+ b\/new\/d\n.*--- a\/b\n\+\+\+ b\/e\n.*\n-gone\n$/s,
  );
});

const TWICE = 'def a():\n    x = 1\n\ndef b():\n    x = 1\n';

for (const [name, content, lines, expected] of [
  ['an anchor', TWICE, ['@@ def b():', '-    x = 1', '+    x = 2'], TWICE.replace(/1\n$/, '2\n')],
  [
    'the first of two anchors',
    TWICE,
    ['@@ def a():', '-    x = 1', '+    x = 2'],
    TWICE.replace('1', '2'),
  ],
  [
    'nested anchors',
    `class A:\n${TWICE}class B:\n${TWICE}`,
    ['@@ class B:', '@@ def a():', '-    x = 1', '+    x = 2'],
    `class A:\n${TWICE}class B:\n${TWICE.replace('1', '2')}`,
  ],
  ['the order of chunks', 'x\nmid\nx\n', ['@@', '-mid', '+m', '@@', '-x', '+y'], 'x\nm\ny\n'],
  ['the end of the file', 'x\nx\n', ['-x', '+y', '*** End of File'], 'x\ny\n'],
  ['a line number', 'x\nx\nx\n', ['@@ -2 +2 @@', '-x', '+y'], 'x\ny\nx\n'],
  ['whole lines only', 'ax\nx\n', ['-x', '+y'], 'ax\ny\n'],
  ['no context', 'a\n', ['@@', '+b'], 'a\nb\n'],
  ['CRLF', 'a\r\nb\r\n', [' a', '+x', ' b'], 'a\r\nx\r\nb\r\n'],
  ['no final newline', 'a\nb', [' b', '+c'], 'a\nb\nc'],
  ['other indentation', 'f\n\ta\n', [' f', '-    a', '+    b'], 'f\n\tb\n'],
]) {
  test(`a chunk is placed with ${name}`, async () => {
    const root = scratch({ a: content });
    await apply(root, `apply_patch <<'EOF'\n${v4a('*** Update File: a', ...lines)}\nEOF\n`);
    assert.equal(tree(root).a, expected);
  });
}

for (const [code, lines, message] of [
  [
    'no_match',
    ['*** Update File: b', '@@', '-def a():', '+def z():', '@@', '-nothing', '+like it'],
    /fails at b\. Chunk 2/,
  ],
  ['ambiguous_match', ['*** Update File: b', '-    x = 1', '+    x = 2'], /lines 2, 5/],
  ['no_match', ['*** Update File: b', '@@ def b():', '-def a():', '+def z():'], /not below/],
  ['not_found', ['*** Delete File: none'], /none/],
  ['not_a_file', ['*** Delete File: sub'], /folder/],
  ['protected_path', ['*** Update File: b', '*** Move to: .env'], /protected/],
  ['outside_root', ['*** Add File: ../x', '+'], /outside/],
  ['not_read', ['*** Add File: b', '+x'], /has not read/],
  ['not_read', ['*** Update File: a', '*** Move to: b'], /has not read/],
  [
    'invalid_input',
    ['*** Update File: b', ' def a():', 'no sign', '+x'],
    /at b: its line 9 is out of place/,
  ],
  ['invalid_input', ['*** Add File: c', 'no sign'], /out of place/],
  [
    'invalid_input',
    ['*** Update File: b', '-def a():', '-    x = 1', '+# ... existing code ...'],
    /take the place/,
  ],
  // These two clash only once the folder is made.
  ['io', ['*** Add File: made/c/d', '+', '*** Add File: made/c', '+'], /made\/c/],
  ['io', ['*** Add File: made/c', '+', '*** Add File: made/c/d', '+'], /made\/c/],
]) {
  test(`a patch that ends in ${lines.join(' ')} is ${code}, and changes nothing`, async () => {
    const root = scratch({ a: '1\n', b: TWICE, 'sub/': '' });
    const before = tree(root);
    const patch = v4a('*** Update File: a', '-1', '+2', '*** Add File: new/file', '+x', ...lines);
    await failsWith(code, apply(root, patch, { messages: [] }), message);
    assert.deepEqual(tree(root), before);
  });
}

test('a patch that is cut short, or is none, is refused', async () => {
  await failsWith(
    'invalid_input',
    apply(scratch(), '*** Begin Patch\n*** Add File: a\n+x'),
    /cut short/,
  );
  await failsWith('invalid_input', apply(scratch(), 'Change a to b.'), /Begin Patch/);
});

test('a moved file keeps its bytes and its mode', POSIX, async () => {
  const root = scratch({ a: Buffer.from([0, 255]) });
  fs.chmodSync(join(root, 'a'), 0o751);
  await apply(root, v4a('*** Update File: a', '*** Move to: bin/b'));
  assert.equal(fs.readFileSync(join(root, 'bin/b'), 'hex'), '00ff');
  assert.deepEqual(
    [fs.statSync(join(root, 'bin/b')).mode & 0o777, fs.readdirSync(root)],
    [0o751, ['bin']],
  );
});

test("git's own diffs give git's own result", POSIX, async () => {
  const { below, pick, some } = seeded(5);
  const text = () =>
    some(25, () => pick(['a', 'b', '', '-- c', '  d', `line ${below(99)}`])).join('\n') +
    pick(['', '\n']);
  for (let round = 0; round < 30; round++) {
    const before = Object.fromEntries(['a', 'b c', 'é', 'sub/d'].map((name) => [name, text()]));
    const [theirs, ours] = [scratch(before), scratch(before)];
    const git = (...args) => execFileSync('git', args, { cwd: theirs, encoding: 'utf8' });
    git('init', '-q');
    git('add', '.');
    const base = git('write-tree').trim();
    const change = (line) => (below(5) > 0 ? line : some(2, () => `new ${below(99)}`).join('\n'));
    for (const name of ['a', 'b c'])
      fs.writeFileSync(join(theirs, name), before[name].split('\n').map(change).join('\n'));
    fs.writeFileSync(join(theirs, 'new'), text());
    if (below(2)) fs.renameSync(join(theirs, 'é'), join(theirs, 'sub/ü'));
    else fs.rmSync(join(theirs, 'é'));
    git('add', '.');
    const patch = git('diff', '--cached', '-M', `-U${pick([0, 1, 3])}`, base);
    await apply(ours, patch).catch((error) => assert.fail(`${error.message}\n${patch}`));
    assert.deepEqual(tree(ours), tree(theirs), patch);
  }
});

for (const host of HOSTS) {
  test(`${host.name}: a patch carries on what the conversation has seen`, async () => {
    const root = scratch({ a: '1\n' });
    const tools = {
      read: readFile({ root }),
      patch: applyPatch({ root }),
      write: writeFile({ root }),
    };
    await host.run(tools, function* () {
      yield { tool: 'read', input: { path: 'a' } };
      yield {
        tool: 'patch',
        input: { patch: v4a('*** Update File: a', '-1', '+2', '*** Add File: b', '+x') },
      };
      yield ['a', 'b'].map((path) => ({ tool: 'write', input: { path, content: 'last' } }));
      return 'Done.';
    });
    assert.deepEqual(tree(root), { a: 'last', b: 'last' });
  });
}

test('in a toolkit, a patch needs approval wherever the same change would', async () => {
  const approval = (needsApproval) =>
    codingToolkit({ sandbox: 'auto', needsApproval }).tools.apply_patch.needsApproval;
  const asks = (needsApproval, ...lines) => approval(needsApproval)({ patch: v4a(...lines) }, {});
  const rules = { delete_file: true, edit_file: ({ path }) => path === 'package.json' };
  assert.equal(await asks(rules, '*** Update File: a', '-1', '+2', '*** Add File: b', '+x'), false);
  assert.equal(await asks(rules, '*** Update File: package.json', '-1', '+2'), true);
  assert.equal(await asks(rules, '*** Update File: a', '*** Move to: b'), true);
  assert.equal(await asks({ write_file: true }, '*** Add File: b', '+x'), true);
  assert.deepEqual([approval({ ...rules, apply_patch: false }), approval({})], [false, undefined]);
});

test('a patch does not turn a notebook into something else', async () => {
  const notebook = '{\n"cells": [],\n"metadata": {},\n"nbformat": 4,\n"nbformat_minor": 5\n}\n';
  const root = scratch({ 'a.ipynb': notebook });
  const patch = v4a('*** Update File: a.ipynb', '-"cells": [],', '+print(1)');
  await failsWith('invalid_input', apply(root, patch), /notebook/);
  assert.equal(tree(root)['a.ipynb'], notebook);
});

const ADD = '--- /dev/null\n+++ b/n\n';
const CHANGE = '--- a/a\n+++ b/a\n';
for (const [name, patch, message] of [
  ['new lines without a sign', `${ADD}@@ -0,0 +1,3 @@\n+one\ntwo\nthree\n`, /out of place/],
  ['no signs at all', `${ADD}@@ -0,0 +1,2 @@\none\ntwo\n`, /out of place/],
  ['a last line without a sign', `${CHANGE}@@ @@\n a\n-b\n+f(1,\n2)\n`, /out of place/],
  ['its end cut off', `${CHANGE}@@ -1,2 +1,5 @@\n-a\n-b\n+fir`, /cut short/],
  ['a symlink', `diff --git a/a b/a\nindex 1..2 120000\n${CHANGE}@@ -1 +1 @@\n-a\n+c\n`, /symlink/],
  ['only other line endings', `${CHANGE}@@ -1 +1 @@\n-a\n+a\r\n`, /change nothing/],
  [
    'an anchor that is not there',
    v4a('*** Update File: a', '@@ def f():', '-b', '+c'),
    /`@@` line/,
  ],
]) {
  test(`a patch with ${name} is refused`, async () => {
    const root = scratch({ a: 'a\nb\n' });
    await assert.rejects(apply(root, patch), message);
    assert.deepEqual(tree(root), { a: 'a\nb\n' });
  });
}

test('a new file has the line endings that the patch gives it', async () => {
  const diff = '--- /dev/null\n+++ b/a.bat\n@@ -0,0 +1,3 @@\n+one\r\n+\r\n+two\r\n';
  const v4a = '*** Begin Patch\n*** Add File: a.bat\n+one\r\n+two\n*** End Patch';
  for (const [patch, expected] of [
    [diff, 'one\r\n\r\ntwo\r\n'],
    [`${diff.slice(0, -2)}\n\\ No newline at end of file\n`, 'one\r\n\r\ntwo'],
    [v4a, 'one\r\ntwo\n'],
    [v4a.replace(/\r?\n/g, '\r\n'), 'one\ntwo\n'],
  ]) {
    const root = scratch();
    await applyPatch({ root }).execute({ patch });
    assert.equal(fs.readFileSync(join(root, 'a.bat'), 'utf8'), expected);
  }
});

test('no file is replaced until every draft is written', POSIX, async () => {
  const root = scratch({ a: '1\n', b: '1\n' });
  fs.chmodSync(join(root, 'b'), 0o444);
  const stamp = () => fs.statSync(join(root, 'a'), { bigint: true });
  const before = stamp();
  const updates = ['a', 'b'].flatMap((name) => [`*** Update File: ${name}`, '-1', '+2']);
  await failsWith('permission_denied', apply(root, v4a('*** Add File: new/c', '+3', ...updates)));
  assert.deepEqual([stamp().ino, stamp().ctimeNs], [before.ino, before.ctimeNs]);
  assert.deepEqual(tree(root), { a: '1\n', b: '1\n' });
});
