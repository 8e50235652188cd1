import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { LINUX, setUp } from '../support/sandbox.js';

const ENV = 'MODE=dev\nAPI_KEY=env-canary\nTOKEN=$' + '{OTHER}\n';
const BLANKED = ENV.replace('env-canary', '');
const PROTECTED = /the protected .*`allow`/;

test('an .env file reads with its secrets blanked, by any path', LINUX, async () => {
  const { root, run, succeeds } = setUp({ 'project/.env': ENV, 'project/a/dev': ENV });
  symlinkSync('dev', join(root, 'a/.env'));
  assert.equal(Buffer.from(await succeeds('base64 .env'), 'base64').toString(), BLANKED);
  for (const line of [
    'cat < a/../.env',
    'cat a/.env',
    'ln -s .env x && cat x',
    'ln -s /proc/self/cwd y && cat y/.env',
    'exec 7< a; cat /dev/fd/7/../.env',
    'mkdir b; cd b; rmdir ../b; cat ../.env',
  ]) {
    assert.equal(await succeeds(line), BLANKED, line);
  }
  assert.match((await run('cat .env')).note, /in \.env read as empty.*`allow`/);
  assert.equal(await succeeds('node --env-file=.env -p process.env.MODE'), 'dev\n');
});

test('a search of the root finds no secret', LINUX, async () => {
  const files = {
    'project/tls.key': 'canary',
    'project/.npmrc': 'fund=false\n//a.test/:_authToken=canary',
    'project/a/b/c/d/.env': ENV,
    'project/vault/notes.txt': 'canary',
    'project/plain.txt': 'canary',
  };
  const { run, fails } = setUp(files, { deny: ['vault'] });
  assert.equal((await run('grep -rl canary .')).stdout, './plain.txt\n');
  await fails('cat tls.key', PROTECTED);
  for (const line of ['cat vault/notes.txt', 'echo > vault/new', 'mv vault open', 'rm -r vault']) {
    await fails(line, /`deny`/);
  }
});

test('a protected file cannot be changed, moved, linked or removed', LINUX, async () => {
  const { root, fails } = setUp({ 'project/.env': ENV, 'project/a/b/.aws/credentials': 'canary' });
  const before = statSync(join(root, '.env'));
  for (const line of [
    'ln .env x',
    'mv .env x',
    'rm -f .env',
    'echo > .env',
    'echo A=1 >> .env',
    'sed -i s/dev/prod/ .env',
    'echo > new && mv new .env',
    'chmod 0 .env',
    'touch .env',
    'truncate -s 0 .env',
    'mv a/b/.aws a/b/open',
    'mv a $TMPDIR',
    'rm -rf a',
  ]) {
    await fails(line, PROTECTED);
  }
  assert.equal(readFileSync(join(root, '.env'), 'utf8'), ENV);
  assert.equal(statSync(join(root, '.env')).ctimeMs, before.ctimeMs);
  assert.ok(existsSync(join(root, 'a/b/.aws/credentials')));
});

test('allow opens a protected file', LINUX, async () => {
  const { succeeds } = setUp({ 'project/.env': ENV }, { allow: ['.env'] });
  assert.equal(await succeeds('grep -c env-canary .env && rm .env'), '1\n');
});

test('what commands made is theirs, until someone else changes it', LINUX, async () => {
  const { root, succeeds, fails } = setUp({ 'project/node_modules/a/test.key': 'key' });
  await succeeds('mkdir a; echo key > a/test.key; echo A_KEY=made > .env');
  await succeeds('mkdir $TMPDIR/c; echo key > $TMPDIR/c/c.key; mv $TMPDIR/c c; mv a b');
  const read = 'cat b/test.key c/c.key node_modules/a/test.key && rm -r b c node_modules';
  assert.equal(await succeeds(read), 'key\nkey\nkey');
  assert.equal(await succeeds('echo B=1 >> .env; cat .env'), 'A_KEY=made\nB=1\n');
  writeFileSync(join(root, '.env'), ENV);
  assert.equal(await succeeds('cat .env'), BLANKED);
  await fails('rm .env', PROTECTED);
});

test('what commands made is still theirs after a restart', LINUX, async () => {
  const { root, host, succeeds } = setUp();
  const code = `const { createSubprocessTool } = await import('toolbox-native');
    await createSubprocessTool({ cwd: process.argv[1] }).execute({ command: 'echo a > a.key' });`;
  const env = { ...process.env, ...host };
  spawnSync('node', ['--input-type=module', '-e', code, root], { env, stdio: 'inherit' });
  assert.equal(await succeeds('cat a.key && rm a.key'), 'a\n');
});

test('git neither stages nor removes a protected file', LINUX, async () => {
  const { root, run, succeeds, fails, user } = setUp({
    'project/.env': ENV,
    'project/a b.key': 'canary',
    'project/a': 'a',
  });
  user('git init -q');
  assert.match((await run('git add -A && git commit -qm first')).note, /from adding.*\.env/);
  await fails('git add -f .env', PROTECTED);
  await run('git clean -fdx; git stash -u; git reset --hard');
  assert.equal(user('git log --all --name-only --format='), 'a\n');
  assert.equal(readFileSync(join(root, '.env'), 'utf8'), ENV);
  assert.equal(await succeeds('cat .env'), BLANKED);
});

test('a committed file is shown as it is, until it changes', LINUX, async () => {
  const files = { 'project/.env': 'A_KEY=fixture\n', 'project/test.key': 'one' };
  const { root, succeeds, fails, user } = setUp(files);
  user(
    'git init -q && git add . && git commit -qm one && printf two > test.key && git commit -qam two',
  );
  assert.equal(await succeeds('grep -c =fixture .env; cat test.key'), '1\ntwo');
  await fails('rm test.key', PROTECTED);
  assert.equal(await succeeds('git checkout -q HEAD~ && cat test.key'), 'one');

  writeFileSync(join(root, '.env'), ENV);
  assert.match(await succeeds('git diff'), /^\+MODE=dev\n\+API_KEY=\n/m);
  await fails('git commit -am all', PROTECTED);
  await fails('git reset --hard', PROTECTED);
  assert.equal(user('git status --short; cat .env'), ` M .env\n${ENV}`);

  const denied = setUp(files, { deny: ['test.key'] });
  denied.user('git init -q && git add . && git commit -qm one');
  await denied.fails('cat test.key', /`deny`/);
});

test('git works, but its hooks, programs and history stay', LINUX, async () => {
  const { root, succeeds, fails, user } = setUp({ 'project/a': 'a' });
  user('git init -q && git add . && git commit -qm first');
  await succeeds(`git checkout -qb hooks/config && echo b > a && git stash -q && git stash pop -q &&
    git commit -qam second && git config user.name Other && git remote add origin ../absent &&
    git tag v1 && git gc -q && git worktree add -q tree && git worktree remove tree &&
    touch .git/index.lock && rm .git/index.lock && git rebase -q -i HEAD~`);
  for (const line of [
    'echo x > .git/hooks/pre-commit',
    'mv .git/hooks .git/old',
    'git config core.hooksPath mine',
    'git config alias.st "!sh"',
    'echo "[core] fsmonitor = x" >> .git/config',
    'cp .git/config new && mv new .git/config',
  ]) {
    await fails(line, /hook or a setting.*`allow`/);
  }
  await fails('mv .git old', /only git may/);
  await fails('rm -rf .git', /only git may/);
  assert.equal(user('git fsck --no-dangling && git log --format=%s'), 'second\nfirst\n');
  assert.doesNotMatch(readFileSync(join(root, '.git/config'), 'utf8'), /hooksPath|alias|fsmon/);
});

test('a token in git’s settings is not printed, and stays', LINUX, async () => {
  const { succeeds, user } = setUp();
  user('git init -q && git remote add origin https://me:c4nary-1@a.test/a');
  user('echo https://me:c4nary-2@a.test > .git/credentials');
  const line = `cat .git/config .git/credentials; git remote -v; git var -l;
    git ls-remote --get-url; git config -l; git config remote.origin.url`;
  const encoded = await succeeds(`(${line}; git config user.name list) | base64`);
  assert.doesNotMatch(Buffer.from(encoded, 'base64').toString(), /c4nary/);
  assert.equal(await succeeds('git remote get-url origin'), 'https://me:[masked]@a.test/a\n');
  assert.match(user('git remote -v'), /c4nary/);
});

test('no git command prints a token, in any repository of the root', LINUX, async () => {
  for (const sandbox of [undefined, false]) {
    const { root, run, user } = setUp({ 'project/app/a': 'a', 'project/x/inner/': '' });
    for (const [number, folder] of ['.', 'x/inner'].entries()) {
      // Git has no helper for this scheme, so it connects to nothing.
      const setUpRemote = `git init -q && git remote add origin none://me:c4nary-${number}@a.test/a &&
        git config http.extraHeader 'Authorization: Bearer c4nary-header-${number}'`;
      user(setUpRemote, join(root, folder));
    }
    user('git add app && git commit -qm first');
    const line = `GIT_TRACE=1 git ls-remote origin; git remote show -n origin;
      GIT_TRACE2=1 GIT_TRACE2_CONFIG_PARAMS='http.*' git status`;
    for (const [command, cwd] of [[line], [`cd x/inner; ${line}`], [line, join(root, 'app')]]) {
      const { stdout, stderr, note } = await run(command, sandbox, cwd);
      assert.doesNotMatch(stdout + stderr, /c4nary/);
      assert.match(stdout, /URL: none:\/\/me:\[masked\]@a\.test\/a/);
      assert.match(stderr, /run_command.*me:\[masked\]@a\.test/);
      assert.match(note, /hides a secret/);
    }
  }
});

test('a token in the user’s own git settings is not printed', LINUX, async () => {
  const settings = '[url "https://me:c4nary-3@a.test/"]\ninsteadOf = https://a.test/\n';
  const { succeeds } = setUp({ '.gitconfig': `[user]\nname = Test\n${settings}` });
  for (const sandbox of [undefined, false])
    assert.match(await succeeds('git config -l', sandbox), /^(?!.*c4nary).*user\.name=Test/s);
});

test('cp copies an .env file blanked', LINUX, async () => {
  const { root, succeeds } = setUp({ 'project/a/.env': ENV, 'project/a/b/.env': ENV });
  await succeeds('cp -r a plain && cp -a a kept && cp a/.env one && install -m 644 a/.env two');
  for (const copy of ['plain/.env', 'plain/b/.env', 'kept/.env', 'one', 'two'])
    assert.equal(readFileSync(join(root, copy), 'utf8'), BLANKED, copy);
  assert.equal(readFileSync(join(root, 'a/.env'), 'utf8'), ENV);
});

test('a clone is the commands’ own, and allow opens the root’s .git', LINUX, async () => {
  const { succeeds, fails, user } = setUp({ 'project/.npmrc': 'a=1', 'project/test.key': 'key' });
  user('git init -q && git add . && git commit -qm first');
  await succeeds('git clone -q . copy');
  await succeeds('git -C copy config core.pager cat && mv copy moved');
  await succeeds('rm -rf moved');
  await succeeds('git -c protocol.file.allow=always submodule add -q ./ sub');
  await fails('echo x > .git/modules/sub/hooks/pre-commit', /hook/);
  const open = setUp({}, { allow: ['.git'] });
  open.user('git init -q');
  await open.succeeds('git config core.hooksPath mine && rm -rf .git');
});

test('a linked worktree commits, and a forged link leads nowhere', LINUX, async () => {
  const { home, succeeds, fails, user } = setUp({
    'main/a': 'a',
    'main/notes': 'canary',
    'other/': '',
  });
  user(
    'git init -q && git add a && git commit -qm first && git worktree add -q ../project',
    join(home, 'main'),
  );
  await succeeds('echo b > a && git commit -qam second');
  assert.equal(user('git log --format=%s'), 'second\nfirst\n');
  await fails('echo x > ../main/.git/hooks/pre-commit', /hook/);
  await fails('cat ../main/notes', /`sandbox.readable`/);
  await fails('rm .git', /only git may/);

  const other = join(home, 'other');
  await succeeds('echo "gitdir: ../main/.git/worktrees/project" > .git', undefined, other);
  await fails('cat ../main/.git/HEAD', /`sandbox.readable`/, other);
});

test('a package reads its repository’s tracked and generated files only', LINUX, async () => {
  const { root, run, succeeds, fails, user } = setUp({
    'project/base.json': 'base ',
    'project/app/a': 'a',
    'project/lib/a': 'a',
    'project/lib/dist/a.js': 'built ',
    'project/node_modules/a/index.js': 'installed ',
    'project/.env': ENV,
    'project/lib/dist/tls.key': 'canary',
    'project/users/alice/a': 'a',
    'project/users/bob/dist/notes': 'canary',
  });
  user('git init -q && git add base.json app lib/a && git commit -qm first');
  const app = join(root, 'app');
  const line = 'cat ../base.json ../lib/dist/a.js ../node_modules/a/index.js; git log --format=%s';
  assert.equal(await succeeds(line, undefined, app), 'base built installed first\n');
  const { stderr, note } = await run('git status', undefined, app);
  assert.deepEqual([stderr, note], ['', undefined]);
  for (const path of ['../.env', '../lib/dist/tls.key', '../users/bob/dist/notes']) {
    await fails(`cat ${path}`, /sandbox refused/, app);
  }
  await fails('ls ../users', /`sandbox.readable`/, app);
  await fails('git commit --allow-empty -m second', /`sandbox.writable`/, app);
  await fails('cat ../../base.json', /`sandbox.readable`/, join(root, 'users/alice'));
});

test('git records modes, and stashes beside an untracked .env', LINUX, async () => {
  const { run, succeeds } = setUp({ 'project/.env': ENV, 'project/a': '1\n' });
  const user = 'git config user.name t && git config user.email t@example.com';
  await succeeds(`git init -q && ${user} && git add a && git commit -qm a`);
  assert.equal(await succeeds('git init -q && git config core.filemode'), 'true\n');
  const plain = await run('echo 2 > a && git stash -q');
  assert.equal(plain.exitCode, 0);
  assert.doesNotMatch(plain.note ?? '', /\.git/);
  assert.equal(await succeeds('echo 3 > a && echo u > u && git stash -uq && cat a'), '1\n');
  assert.equal(await succeeds('git stash pop -q && cat a u .env'), `3\nu\n${BLANKED}`);
});
