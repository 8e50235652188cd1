// Walks leave out what git would, and git itself is the judge where it can be.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSearchTextTool, listFiles } from 'toolbox-native';
import { largeRoot, untilIndexed } from '../support/changing-tree.js';
import { allPages, failsWith, POSIX, scratch, seeded } from '../support/index.js';

const tree = (...names) => Object.fromEntries(names.map((name) => [name, 'pin\n']));
const useHome = (files) => {
  process.env.HOME = scratch(files);
  process.env.GIT_CONFIG_NOSYSTEM = '1';
  delete process.env.XDG_CONFIG_HOME;
  delete process.env.GIT_CONFIG_GLOBAL;
};
const git = (cwd, ...args) =>
  execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
    cwd,
    env: process.env,
    encoding: 'utf8',
    stdio: 'pipe',
  });
const repository = (files, ...flags) => {
  const top = scratch(files);
  git(top, 'init', ...flags);
  return top;
};
const found = async (root, input) => {
  const { matches } = await createSearchTextTool({ root }).execute({ query: 'pin', ...input });
  return matches.map((match) => match.path);
};

useHome({});

test("macOS's line for a folder's icon hides no folder named Icon", async () => {
  const top = repository({ ...tree('src/Icon/a', 'src/b.log'), '.gitignore': 'Icon\r\r\n*.log\n' });
  assert.deepEqual(await found(top), ['src/Icon/a']);
});

test('escapes, braces and classes mean what they mean to git', POSIX, async () => {
  const names = ['Icon\r', 'Iconr', 'Icon\\', 'Icon', '{a}', 'a', 'az', ']z', '\\z', '-z', '!z'];
  names.push('^z', '7z', 'bz', 'a]z', '[z', 'b ', 'b', 'b\t', 'x/z', 'xyz', 'xéz', '#a', 'a,b');
  const top = repository(tree(...names));
  const patterns = String.raw`Icon[\r] \{a\} {a} {a,b} [a\]]z []a]z [!a]z [^]-]z [\!^]z [a-]z [\\]z
    [[:digit:]b]z [[:nope:]]z [z [[]z x[!a]z x[/y]z x[!a][!a]z [b-a]z [+-\]]z Icon\\ Icon\ \#a ***/z`;
  for (const pattern of [...patterns.split(/\s+/), 'Icon[\r]', 'b\\ ', 'b\\  ', 'b  ', 'b\t']) {
    writeFileSync(join(top, '.gitignore'), `${pattern}\n.gitignore\n`);
    const shown = git(top, 'ls-files', '-zo', '--exclude-standard').split('\0').slice(0, -1);
    assert.deepEqual((await found(top)).sort(), shown.sort(), pattern);
  }
});

test('the .gitignore files above the root apply, within its repository', async () => {
  const files = {
    ...tree(...['dist/a', 'src/a', 'src/a.log', 'gen/a', 'tmp/a'].map((path) => `pkg/ui/${path}`)),
    '.gitignore': 'dist/\n/pkg/ui/gen\n/src',
    'pkg/.gitignore': '*.log\nui/tmp',
  };
  assert.deepEqual(await found(join(repository(files), 'pkg/ui')), ['src/a']);
  assert.deepEqual(await found(join(repository(files), 'pkg/ui'), { path: 'src' }), ['src/a']);
  assert.equal((await found(join(scratch(files), 'pkg/ui'))).length, 5);
});

for (const rule of ['*', 'work', 'work/app/', '/work/*', 'work/app/**']) {
  test(`the rule ${rule} does not hide the root`, async () => {
    const top = repository({
      ...tree('work/app/a', 'work/app/b'),
      '.gitignore': rule,
      'work/app/.gitignore': 'b',
    });
    assert.deepEqual(await found(join(top, 'work/app')), ['a']);
  });
}

test("info/exclude and the user's global ignore file apply", async () => {
  const top = repository({ ...tree('a', 'b', 'c', 'd', 'kept'), '.gitignore': '!kept' });
  writeFileSync(join(top, '.git/info/exclude'), 'a\nkept');
  useHome({ '.config/git/ignore': 'b' });
  assert.deepEqual(await found(top), ['c', 'd', 'kept']);
  useHome({
    '.config/git/ignore': 'b',
    '.gitconfig': '[include]\n\tpath = more',
    more: '[Core]\n\texcludesFile = "~/my rules" # mine',
    'my rules': 'c',
  });
  assert.deepEqual(await found(top), ['b', 'd', 'kept']);
  useHome({});
});

for (const [form, flags, change] of [
  ['version 2', [], ['status']],
  ['version 3', [], ['update-index', '--skip-worktree', 'src/lib/u.ts']],
  ['version 4', [], ['update-index', '--index-version', '4']],
  ['split', [], ['update-index', '--split-index']],
  ['SHA-256', ['--object-format=sha256'], ['status']],
]) {
  test(`a tracked file is never ignored, with a git index that is ${form}`, async () => {
    const tracked = [`${'a'.repeat(200)}.log`, 'src/lib/deep/v.ts', 'src/lib/u.ts'];
    const files = { ...tree(...tracked, 'lib/x', 'src/lib/new.ts'), '.gitignore': 'lib/\n*.log' };
    const top = repository(files, ...flags);
    git(top, 'add', '-f', ...tracked);
    git(top, ...change);
    assert.deepEqual(await found(top), tracked);
    assert.deepEqual(await found(join(top, 'src')), ['lib/deep/v.ts', 'lib/u.ts']);
    git(top, 'add', '-f', 'lib/x');
    assert.deepEqual(await found(top), [...tracked, 'lib/x'].sort());
  });
}

test('a linked worktree and a nested repository have rules of their own', async () => {
  const top = repository({ ...tree('a.log', 'inner/b.log', 'inner/c'), '.gitignore': '*.log' });
  git(top, 'add', '-f', '.gitignore', 'a.log');
  git(top, 'commit', '-m', 'first');
  git(join(top, 'inner'), 'init');
  writeFileSync(join(top, 'inner/.git/info/exclude'), 'c');
  assert.deepEqual(await found(top), ['a.log', 'inner/b.log']);
  assert.deepEqual(await found(top, { path: 'inner' }), ['inner/b.log']);

  const linked = scratch();
  git(top, 'worktree', 'add', linked);
  writeFileSync(join(top, '.git/info/exclude'), 'mine');
  for (const name of ['mine', 'new', 'new.log']) writeFileSync(join(linked, name), 'pin');
  assert.deepEqual(await found(linked), ['a.log', 'new']);
});

test('a damaged git index tracks nothing', async () => {
  const top = repository({ ...tree('a', 'b'), '.gitignore': 'b' });
  writeFileSync(join(top, '.git/index'), 'DIRC\0\0\0\x04\x7f\x7f\x7f\x7fshort');
  assert.deepEqual(await found(top), ['a']);
});

test('random rules leave out what git leaves out', async () => {
  const { below, pick, some } = seeded(5);
  const folder = () => some(3, () => `${pick(['a', 'b', 'lib'])}/`).join('');
  const rule = () =>
    pick(['', '', '!']) + pick(['', '/', '**/', 'a/']) + pick(['lib', 'b/', '*.log', 'x*', 'b/*']);
  for (let round = 0; round < 25; round++) {
    const names = some(40, () => folder() + pick(['x', 'x.log', 'y.log', 'z']));
    const rules = some(4, () => [`${folder()}.gitignore`, some(3, rule).join('\n')]);
    const top = repository({ ...tree('z', ...names), ...Object.fromEntries(rules) });
    git(top, 'add', '-f', 'z', ...names.filter(() => below(5) === 0));
    const shown = git(top, 'ls-files', '-co', '--exclude-standard').trim().split('\n');
    assert.deepEqual(await found(top), shown.filter((path) => !path.endsWith('ignore')).sort());
  }
});

test('every rule of a huge ignore file applies, or it is refused', async () => {
  const rules = Array.from({ length: 50_000 }, (_, at) => (at % 10 ? `n${at}` : `g${at}-*.t?p`));
  const files = tree('g0-a.tmp', 'g49990-a.tmp', 'n1', 'n2', 'n49999', 'other');
  const root = scratch({ ...files, '.gitignore': [...rules, '!n2'].join('\n') });
  assert.deepEqual(await found(root), ['n2', 'other']);
  writeFileSync(join(root, '.gitignore'), 'name\n'.repeat(1e6));
  await failsWith('too_large', found(root), /includeIgnored/);
});

test('a large folder that changes between pages is read again', async () => {
  const names = Array.from({ length: 2100 }, (_, at) => `f${1000 + at}`);
  const root = scratch(tree(...names));
  await sleep(100);
  const tool = listFiles({ root });
  const pages = await allPages(tool, {});
  const rest = async () =>
    (await allPages(tool, pages[0].next)).flatMap((page) => page.files.map((file) => file.name));
  assert.deepEqual(await rest(), names.slice(pages[0].files.length));
  rmSync(join(root, names.at(-1)));
  writeFileSync(join(root, 'new'), '');
  await sleep(100);
  assert.deepEqual(await rest(), [...names.slice(pages[0].files.length, -1), 'new']);
});

const asGit = (top) =>
  git(top, 'ls-files', '-zco', '--exclude-standard')
    .split('\0')
    .filter((path) => path && !path.endsWith('.gitignore'))
    .sort();

test('core.ignoreCase holds for rules and for what is tracked', async () => {
  const names = [
    'a.LOG',
    'b.log',
    'Build/a',
    'src/Gen/a',
    'src/KEEP.log',
    'src/Zed.log',
    'src/É',
    'src/a',
  ];
  const top = repository({
    ...tree(...names),
    '.gitignore': '*.log\n/build\né',
    'src/.gitignore': 'g[D-F]n/\n!keep.LOG',
  });
  git(top, 'add', '-f', 'src/Zed.log', 'b.log');
  const counts = [];
  for (const value of ['false', 'true', 'no']) {
    git(top, 'config', 'core.ignoreCase', value);
    assert.deepEqual((await found(top)).sort(), asGit(top));
    assert.deepEqual((await found(join(top, 'src'))).sort(), asGit(join(top, 'src')));
    counts.push(asGit(top).length);
  }
  assert.deepEqual(counts, [7, 5, 7]);
});

test('an index follows a change of core.ignoreCase', POSIX, async () => {
  const root = largeRoot({ ...tree('a.LOG', 'b'), '.gitignore': '*.log' });
  git(root, 'init');
  git(root, 'config', 'core.ignoreCase', 'false');
  await untilIndexed(createSearchTextTool({ root }));
  assert.deepEqual(await found(root), ['a.LOG', 'b']);
  git(root, 'config', 'core.ignoreCase', 'true');
  assert.deepEqual(await found(root), ['b']);
});

test('includeIf applies where it does in git', POSIX, async () => {
  useHome({
    ...tree('Work/app/a', 'Work/app/b'),
    more: '[core]excludesFile = ~/rules',
    rules: 'b',
  });
  const top = join(process.env.HOME, 'Work/app');
  git(top, 'init', '-b', 'fix/one');
  git(top, 'remote', 'add', 'origin', 'https://example.com/team/app');
  const met = [
    'gitdir:~/Work/',
    'gitdir:./Work/',
    'gitdir:app/.git',
    'gitdir/i:~/work/',
    `gitdir:${top}/`,
    'gitdir:[V-X]ork/',
    'onbranch:fix/',
    'onbranch:*/one',
    'hasconfig:remote.*.url:https://example.com/**',
  ];
  const unmet = [
    'gitdir:~/work/',
    'gitdir:~/Work',
    'gitdir:~/*/.git',
    'onbranch:fix',
    'hasconfig:remote.*.url:https://example.com/*',
    'other:app',
  ];
  for (const condition of [...met, ...unmet]) {
    writeFileSync(join(process.env.HOME, '.gitconfig'), `[includeIf "${condition}"]\npath = more`);
    const expected = met.includes(condition) ? ['a'] : ['a', 'b'];
    assert.deepEqual([await found(top), asGit(top)], [expected, expected], condition);
  }
  writeFileSync(
    join(process.env.HOME, '.gitconfig'),
    `[include]\n${'path = .gitconfig\n'.repeat(50)}`,
  );
  assert.deepEqual(await found(top), ['a', 'b']);
  useHome({});
});
