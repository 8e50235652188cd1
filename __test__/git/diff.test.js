import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { createGitDiffTool } from 'toolbox-native';
import { allPages, failsWith, runScript, scratch, seeded } from '../support/index.js';
import { withEnv } from '../support/process.js';

const LONG = Array.from({ length: 20 }, (_, index) => `line ${index}\n`).join('');
const IDENTITY = ['-c', 'user.name=Test', '-c', 'user.email=test@example.test'];

/** A repository whose first commit holds `files`, if there are any. */
function repository(files, ...initOptions) {
  const root = scratch(files);
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
  const git = (...args) =>
    execFileSync('git', [...IDENTITY, ...args], { cwd: root, env, stdio: 'pipe' }).toString();
  const commit = () => git('add', '-A') + git('commit', '-qm', 'change');
  const write = (changes) => {
    for (const [name, content] of Object.entries(changes)) {
      const path = join(root, name);
      fs.mkdirSync(dirname(path), { recursive: true });
      if (content === null) fs.rmSync(path);
      else fs.writeFileSync(path, content);
    }
  };
  git('init', '-qb', 'main', ...initOptions);
  if (files) commit();
  const diff = (input = {}, options = {}) =>
    createGitDiffTool({ cwd: root, ...options }).execute(input);
  const summary = async (...args) =>
    (await diff(...args)).files.map(({ status, path }) => `${status} ${path}`);
  return { root, git, commit, write, diff, summary };
}

function snapshot(folder) {
  const files = fs.readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
  const contents = (path) => (fs.statSync(path).isFile() ? fs.readFileSync(path, 'hex') : '');
  return files.sort().map((path) => [path, contents(path)]);
}

test('by default it shows all that is not committed, and changes nothing', async () => {
  const { root, git, write, diff } = repository({
    '.gitignore': 'out/\n',
    edited: 'a\nb\n',
    gone: 'gone\n',
    old: LONG,
    touched: '\0same',
  });
  write({ edited: 'a\nc\nd\n', gone: null, old: null, moved: LONG, staged: 's\n' });
  git('add', 'staged');
  write({ 'new/file': 'n\n', 'out/x': 'x', image: '\0\x01', empty: '' });
  fs.utimesSync(join(root, 'touched'), 1, 1);
  const before = snapshot(root);
  const result = await diff();
  assert.deepEqual(result.files, [
    { path: 'edited', status: 'modified', additions: 2, deletions: 1 },
    { path: 'empty', status: 'added', additions: 0, deletions: 0 },
    { path: 'gone', status: 'deleted', additions: 0, deletions: 1 },
    { path: 'image', status: 'added', additions: 0, deletions: 0 },
    { path: 'moved', oldPath: 'old', status: 'renamed', additions: 0, deletions: 0 },
    { path: 'new/file', status: 'added', additions: 1, deletions: 0 },
    { path: 'staged', status: 'added', additions: 1, deletions: 0 },
  ]);
  assert.equal(result.truncated, false);
  assert.deepEqual(snapshot(root), before);
  git('add', '-A');
  assert.equal(result.diff, git('diff', '--cached'));
});

test('a clean tree has an empty diff, and an edit of the same size and time is seen', async () => {
  const { root, git, write, diff, summary } = repository({ a: 'one\n' });
  assert.deepEqual(await diff(), { files: [], diff: '', truncated: false });
  git('config', 'core.trustctime', 'false');
  const backdate = (name) => fs.utimesSync(join(root, name), 1e9, 1e9);
  backdate('a');
  git('add', 'a');
  write({ a: 'two\n' });
  ['a', '.git/index'].forEach(backdate);
  assert.deepEqual(await summary(), ['modified a']);
});

test('it works before the first commit, with either hash', async () => {
  for (const format of ['sha1', 'sha256']) {
    const { git, write, summary } = repository(undefined, `--object-format=${format}`);
    write({ a: 'a\n', b: 'b\n' });
    assert.deepEqual(await summary(), ['added a', 'added b']);
    git('add', 'b');
    assert.deepEqual(await summary({ staged: true }), ['added b']);
  }
});

test('a root below the top of the repository sees only itself', async () => {
  const { root, write, diff, summary } = repository({ 'app/a': 'a\n', 'other/b': 'b\n' });
  write({ 'app/a': 'A\n', 'app/src/new': 'n\n', 'other/b': 'canary\n', top: 'canary\n' });
  const options = { cwd: join(root, 'app') };
  assert.deepEqual(await summary({}, options), ['modified a', 'added src/new']);
  assert.deepEqual(await summary({ path: 'src' }, options), ['added src/new']);
  const result = await diff({}, options);
  assert.match(result.diff, /^diff --git a\/a b\/a\n[\s\S]*\+n\n$/);
  assert.doesNotMatch(result.diff, /canary/);
  await failsWith('outside_root', diff({ path: '../other' }, options));
});

test('a linked worktree, a nested repository and a split index', async () => {
  const { git, summary } = repository({ a: 'a\n' });
  const cwd = join(scratch(), 'linked');
  git('config', 'core.splitIndex', 'true');
  git('worktree', 'add', '-q', cwd);
  git('init', '-q', join(cwd, 'nested'));
  fs.writeFileSync(join(cwd, 'b'), 'b\n');
  assert.deepEqual(await summary({}, { cwd }), ['added b']);
});

test('staged, range, path and context', async () => {
  const { git, commit, write, diff, summary } = repository({ long: LONG });
  git('checkout', '-qb', 'topic');
  write({ topic: 't\n' });
  commit();
  git('checkout', '-q', 'main');
  write({ main: 'm\n' });
  commit();
  write({ long: LONG.replace('line 9', 'nine'), '[id]/a': 'a\n', 'i/a': 'b\n' });
  git('add', 'long');
  assert.deepEqual(await summary({ staged: true }), ['modified long']);
  assert.deepEqual(await summary({ range: 'main..topic' }), ['deleted main', 'added topic']);
  assert.deepEqual(await summary({ range: '...topic' }), ['added topic']);
  assert.deepEqual(await summary({ range: 'HEAD^!' }), ['added main']);
  assert.deepEqual(await summary({ range: 'HEAD~1', staged: true }), [
    'modified long',
    'added main',
  ]);
  assert.equal((await summary({ range: 'HEAD~1' })).length, 4);
  assert.deepEqual(await summary({ path: '[id]' }), ['added [id]/a']);
  assert.deepEqual(await summary({ path: 'topic', range: 'main..topic' }), ['added topic']);
  assert.match((await diff({ path: 'long', context: 0 })).diff, /@@.*\n-line 9\n\+nine\n$/);
});

test('bad input has its own errors', async () => {
  const { root, diff } = repository({ readme: 'a\n', '.env': 'K=canary\n' });
  await failsWith('invalid_input', diff({ range: '--output=note.txt' }), /`range`/);
  await failsWith('invalid_input', diff({ range: 'HEAD..--output=note.txt' }));
  assert.equal(fs.existsSync(join(root, 'note.txt')), false);
  await failsWith('invalid_input', diff({ range: 'HEAD:.env..HEAD:readme' }));
  await failsWith('invalid_input', diff({ range: 'HEAD..HEAD', staged: true }), /`staged`/);
  await failsWith('not_found', diff({ range: 'mian..HEAD' }), /mian is not a commit/);
  await failsWith('not_found', diff({ path: 'raedme' }), /Did you mean readme/);
  await failsWith('protected_path', diff({ path: '.env' }));
  await failsWith('invalid_input', diff({ cursor: 'made up' }), /`cursor`/);
  const cwd = scratch();
  await withEnv({ GIT_CEILING_DIRECTORIES: dirname(cwd) }, () =>
    failsWith('not_found', diff({}, { cwd }), /not in a git repository/),
  );
  await withEnv({ PATH: cwd }, () => failsWith('not_found', diff(), /git was not found/));
});

test('protected files are left out, under their old names too', async () => {
  const secret = (name) => `K=canary\n${name.repeat(200)}\n`;
  const { git, commit, write, diff } = repository({
    '.env': secret('a'),
    '.env.local': secret('b'),
    'vault/x': secret('c'),
    thing: 'plain\n',
  });
  write({ '.env': 'K=canary2\n', '.env.local': null, 'docs/notes': secret('b'), thing: null });
  write({ 'vault/x': 'canary', 'thing/.env': 'canary', 'yarn.lock': 'canary' });
  const check = async (input, paths) => {
    const result = await diff(input, { deny: ['vault/'] });
    assert.deepEqual(
      result.files.map(({ path }) => path),
      paths,
    );
    assert.doesNotMatch(JSON.stringify(result), /canary|\.env/);
    assert.match(result.note, /protected/);
  };
  await check({}, ['thing']);
  await check({ path: 'docs' }, []);
  git('add', '-A');
  await check({ staged: true }, ['thing']);
  commit();
  await check({ range: 'HEAD~1..HEAD' }, ['thing']);
  await check({ range: 'HEAD~1..HEAD', path: 'docs/notes' }, []);
  assert.match((await diff({ range: 'HEAD^!' }, { allow: ['.env'] })).diff, /canary2/);
});

test('a secret that was pasted into a file is masked', async () => {
  const { write, diff } = repository({ '.gitignore': '.env\n' });
  write({ '.env': 'API_KEY=pasted-canary\n', 'a.js': 'use("pasted-canary")\n' });
  assert.match((await diff()).diff, /\+use\("\[masked\]"\)/);
});

test('no program that the repository names is run, and its settings change nothing', async () => {
  const { root, git, write, diff } = repository({
    '.gitattributes': '* diff=custom filter=Custom\n',
    'src/a': 'a\n\n',
  });
  const marker = join(scratch(), 'ran');
  const script = `#!/bin/sh\ntouch ${marker}\n`;
  write({ 'src/a': 'b\n\n', new: 'n\n' });
  const note =
    'Changed files left out as protected: 1. ' +
    "Git's filters were not run, so these may differ less than shown, or not at all: new, src/a.";
  const expected = { ...(await diff()), note };
  for (const path of ['.git/spy', '.git/hooks/post-index-change', 'node_modules/.bin/git']) {
    write({ [path]: script });
    fs.chmodSync(join(root, path), 0o755);
  }
  const programs = `diff.external core.fsmonitor core.pager diff.custom.textconv
    diff.custom.command filter.Custom.clean filter.Custom.process hook.spy.command`;
  for (const key of programs.split(/\s+/)) git('config', key, join(root, '.git/spy'));
  const settings = `filter.Custom.required=true hook.spy.event=post-index-change color.ui=always
    diff.noprefix=true diff.mnemonicPrefix=true diff.context=0 diff.renames=copies
    diff.suppressBlankEmpty=true diff.orderFile=absent`;
  for (const setting of settings.split(/\s+/)) git('config', ...setting.split('='));
  const PATH = [join(root, 'node_modules/.bin'), process.env.PATH].join(delimiter);
  assert.deepEqual(await withEnv({ PATH, GIT_DIR: marker }, diff), expected);
  assert.equal(fs.existsSync(marker), false);
});

test('neither a symlink nor core.worktree shows a file outside the root', async () => {
  const { root, git, diff } = repository({ a: 'a\n' });
  const outside = scratch({ a: 'canary\n' });
  fs.rmSync(join(root, 'a'));
  fs.symlinkSync(join(outside, 'a'), join(root, 'a'));
  fs.symlinkSync(outside, join(root, 'link'));
  const result = await diff();
  assert.equal(result.diff.match(/new file mode 120000/g).length, 2);
  assert.doesNotMatch(result.diff, /canary/);
  git('config', 'core.worktree', outside);
  await failsWith('not_found', diff(), /work tree/);
});

test('a conflict shows as a modified file with its markers', async () => {
  const { git, commit, write, diff, summary } = repository({ a: 'base\n' });
  for (const branch of ['left', 'right']) {
    git('checkout', '-qb', branch, 'main');
    write({ a: `${branch}\n` });
    commit();
  }
  assert.throws(() => git('merge', 'left'));
  assert.deepEqual(await summary(), ['modified a']);
  assert.match((await diff()).diff, /\+<{7} HEAD/);
  assert.deepEqual(await summary({ staged: true }), ['modified a']);
});

test('pages join into git’s own patch, whatever the names and the budget', async () => {
  const { pick, some } = seeded(7);
  const { root, git, write } = repository({ first: '' });
  const names = [
    'a b',
    'tab\t',
    'new\nline',
    'q"uote\\',
    'é😀',
    '-dash',
    ':colon',
    '\x01\x7f',
    '*',
  ];
  const lines = ['diff --git a/x b/x\n', 'é😀'.repeat(150), '\r\n', 'text\n'];
  write(
    Object.fromEntries(names.map((name) => [name, name + some(6, () => pick(lines)).join('')])),
  );
  git('add', '-A');
  const expected = git('-c', 'core.quotePath=false', 'diff', '--cached');
  for (const maxOutputBytes of [250, 1000, 50_000]) {
    const pages = await allPages(createGitDiffTool({ cwd: root, maxOutputBytes }), {});
    assert.equal(pages.map((page) => page.diff).join(''), expected);
    assert.deepEqual(
      pages.flatMap((page) => page.files.map(({ path }) => path)).sort(),
      names.sort(),
    );
    for (const { files, diff, truncated, next } of pages) {
      assert.ok(Buffer.byteLength(JSON.stringify([files, diff])) <= maxOutputBytes + 7);
      assert.equal(truncated, next !== undefined);
    }
  }
});

test('a cursor is stale once the changes differ', async () => {
  const { write, diff } = repository({ a: '' });
  write({ b: LONG });
  const { next } = await diff({}, { maxOutputBytes: 1 });
  write({ b: `x${LONG}` });
  await failsWith('stale', diff(next));
  write({ a: 'a\n', b: LONG });
  await failsWith('stale', diff(next));
});

test('an empty diff says what it cannot show', async () => {
  const { git, write, diff } = repository({ '.gitignore': 'out/\n', same: 'a\n' });
  write({ 'out/deep/a': 'a\n', 'inner/a': 'a\n', 'app/yarn.lock': 'a\n' });
  git('init', '-q', 'inner');
  for (const [path, expected] of [
    ['out', /ignores out,/],
    ['out/deep/a', /ignores out\/deep\/a/],
    ['inner', /nested repository/],
    ['inner/a', /nested repository/],
    ['app', /^Changed files left out as protected: 1\.$/],
    ['.', /protected: 1\. Nested repositories left out: 1/],
  ]) {
    const { files, note } = await diff({ path });
    assert.deepEqual(files, []);
    assert.match(note, expected);
  }
  assert.equal((await diff({ path: 'same' })).note, undefined);
});

test('ordinary words stay, and a mask is announced', async () => {
  const { write, diff } = repository({ '.gitignore': '.env\n' });
  const env = 'SORT_KEY=created_at\nDB=postgres://shop:shop_dev@db/shop_dev\nAPI_KEY=canary12\n';
  write({ '.env': env, 'a.js': 'use(row.created_at, "shop_dev")\n' });
  const plain = await diff();
  assert.ok(plain.diff.endsWith('+use(row.created_at, "shop_dev")\n') && !plain.note);
  write({ 'a.js': 'canary12' });
  assert.match((await diff()).note, /hides a secret/);
});

test('the text names each file once, and stat gives the list alone', async () => {
  const { root, write, diff } = repository({ edited: '-- a\nb\n', gone: 'g\n', old: LONG });
  write({ edited: 'b\n++ c\n', gone: null, old: null, moved: LONG, new: 'n\n' });
  const { toText } = createGitDiffTool({ cwd: root });
  const [whole, stat] = [await diff(), await diff({ stat: true })];
  assert.equal(
    toText(whole),
    'diff edited\n@@ -1,2 +1,2 @@\n--- a\n b\n+++ c\ndiff gone\ndeleted file\n@@ -1 +0,0 @@\n-g\n' +
      'diff old -> moved\ndiff new\nnew file\n@@ -0,0 +1 @@\n+n\n',
  );
  assert.deepEqual([stat.files, stat.diff], [whole.files, '']);
  assert.equal(
    toText(stat),
    'modified edited +1 -1\ndeleted gone +0 -1\nrenamed old -> moved +0 -0\nadded new +1 -0',
  );
  assert.equal(toText(await diff({ cached: true, description: 'Look' })), '[No changes]');
});

/** Runs `work` with a `git` that first runs a shell line. */
function withGitAfter(line, work) {
  const real = execFileSync('sh', ['-c', 'command -v git']).toString().trim();
  const folder = scratch();
  fs.writeFileSync(join(folder, 'git'), `#!/bin/sh\n${line}\nexec ${real} "$@"`, { mode: 0o755 });
  return withEnv({ PATH: folder + delimiter + process.env.PATH }, work);
}

const POSIX = { skip: process.platform === 'win32' };

test('git computes a large diff once for all its pages', POSIX, async () => {
  const { root, git, write } = repository({ first: '' });
  const names = Array.from({ length: 1200 }, (_, index) => `f${index}`);
  write(Object.fromEntries(names.map((name) => [name, `${name}\n`])));
  git('add', '-A');
  const calls = join(scratch(), 'calls');
  const tool = createGitDiffTool({ cwd: root, maxOutputBytes: 5000 });
  const pages = await withGitAfter(`echo "$@" >> ${calls}`, () => allPages(tool, {}));
  assert.ok(pages.length > 20);
  assert.equal(pages.map((page) => page.diff).join(''), git('diff', 'HEAD'));
  assert.equal(pages.flatMap((page) => page.files).length, names.length);
  assert.equal(fs.readFileSync(calls, 'utf8').match(/--numstat/g).length, 1);
});

test(
  'no other user can read its temporary files, and the next host sweeps them',
  POSIX,
  async () => {
    const { root, write } = repository({ '.env': 'API_KEY=canary1\n' });
    write({ '.env': 'API_KEY=canary2\n' });
    const TMPDIR = scratch();
    const script = `import { createGitDiffTool } from 'toolbox-native';
    await createGitDiffTool({ cwd: ${JSON.stringify(root)} }).execute({});`;
    // This git is the last that the host starts, and ends the host when it has written the diff.
    const real = execFileSync('sh', ['-c', 'command -v git']).toString().trim();
    const crash = `case "$*" in *--numstat*) ${real} "$@"; kill -KILL $HOST; exit;; esac`;
    const doomed = () => assert.throws(() => runScript(`process.env.HOST = process.pid;${script}`));
    await withGitAfter(crash, () => withEnv({ TMPDIR }, doomed));
    const [left] = fs.readdirSync(TMPDIR);
    assert.equal(fs.statSync(join(TMPDIR, left)).mode & 0o077, 0);
    assert.deepEqual(fs.readdirSync(join(TMPDIR, left)), ['index']);
    await withEnv({ TMPDIR }, () => runScript(script));
    assert.deepEqual(fs.readdirSync(TMPDIR), []);
  },
);

test('a partial clone that lacks the blobs says what to fetch', async () => {
  const { root, git, write, commit } = repository({ a: 'one\n' });
  write({ a: 'two\n' });
  commit();
  git('config', 'uploadpack.allowFilter', 'true');
  const cwd = join(scratch(), 'clone');
  git('clone', '-q', '--filter=blob:none', pathToFileURL(root).href, cwd);
  const diff = () => createGitDiffTool({ cwd }).execute({ range: 'HEAD~1..HEAD' });
  await failsWith('not_found', diff(), /partial clone.*`git diff --stat`/);
  git('-C', cwd, 'diff', '--stat', 'HEAD~1..HEAD');
  assert.match((await diff()).diff, /-one\n\+two/);
});

test('a file that matches its LFS pointer is unchanged, and other filtered ones are named', async () => {
  const pointer = (text) =>
    `version https://git-lfs.github.com/spec/v1\noid sha256:${createHash('sha256').update(text).digest('hex')}\nsize ${text.length}\n`;
  const large = LONG.repeat(1000);
  const { root, git, write, diff, summary } = repository({
    '.gitattributes': '*.bin filter=lfs\n*.up filter=upper\n*.txt filter=absent\n',
    'in/same.bin': pointer('one'),
    'in/large.bin': pointer(large),
    'in/other.bin': pointer('one'),
    'in/plain.bin': large,
    'in/a.up': 'ONE',
    'in/a.txt': 'one',
  });
  for (const key of ['filter.lfs.process', 'filter.upper.clean']) git('config', key, 'touch ran');
  write({ 'in/same.bin': 'one', 'in/large.bin': large });
  assert.deepEqual(await diff(), { files: [], diff: '', truncated: false });

  write({ 'in/other.bin': 'two', 'in/plain.bin': 'two', 'in/a.up': 'one', 'in/a.txt': 'two' });
  const inside = { cwd: join(root, 'in') };
  const names = ['a.txt', 'a.up', 'other.bin', 'plain.bin'];
  assert.deepEqual(
    await summary({}, inside),
    names.map((name) => `modified ${name}`),
  );
  const result = await diff({}, inside);
  assert.match(result.note, /filters were not run.*: a\.up, other\.bin, plain\.bin\.$/);
  assert.doesNotMatch(result.diff, /same|large/);
  assert.equal(fs.existsSync(join(root, 'ran')), false);
});

test('a diff of the work tree names the submodules that it does not look into', async () => {
  const { root, git, commit, write, diff } = repository({ a: '1\n', 'src/a': '1\n' });
  const add = (path) =>
    fs.cpSync(repository({ inner: '1\n' }).root, join(root, path), { recursive: true });
  ['libs/one', 'libs/absent'].forEach(add);
  commit();
  fs.rmSync(join(root, 'libs/absent'), { recursive: true });
  fs.mkdirSync(join(root, 'libs/absent'));
  write({ 'libs/one/inner': '2\n' });
  assert.match((await diff()).note, /inside these submodules are left out: libs\/one\.$/);
  add('libs/two');
  git('add', 'libs/two');
  assert.match((await diff({}, { cwd: join(root, 'libs') })).note, /left out: one, two\.$/);
  for (const input of [{ path: 'src' }, { staged: true }, { range: 'HEAD~1..HEAD' }]) {
    assert.equal((await diff(input)).note, undefined);
  }
});
