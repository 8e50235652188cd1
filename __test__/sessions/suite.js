// One suite for every place that the tools work in.

import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { allPages, failsWith } from '../support/index.js';
import { PLACES, removeContainers } from '../support/sessions.js';

const SECRET = 'sk-live-4f9a8b7c6d5e4f3a2b1c';
const ODD_NAME = `it's a "$(name)" -é\\*.txt`;
const GIT = 'git -c user.name=a -c user.email=a@example.com';
const paths = ({ files, matches }) => (files ?? matches).map(({ path }) => path);
/** The options of a model's call that has these results in its history. */
const having = (...results) => ({
  messages: [
    { role: 'user', content: 'Begin.' },
    {
      role: 'tool',
      content: results.map((value) => ({ type: 'tool-result', output: { type: 'json', value } })),
    },
  ],
});

const cases = [];
const check = (title, files, body, needed) => cases.push({ title, files, body, needed });

export function runSuite(name) {
  const place = PLACES.find((one) => one.name === name);
  after(removeContainers);
  for (const { title, files, body, needed } of cases) {
    if (needed && !place.has.includes(needed)) continue;
    test(`${name}: ${title}`, { skip: place.skip, timeout: 120_000 }, async () => {
      const workspace = await place.open(files);
      const kit = workspace.kit();
      const run = (tool, input, options) => kit.tools[tool].execute(input, options);
      try {
        await body({ ...workspace, run });
      } finally {
        await kit.close();
      }
    });
  }
}

check(
  'reads text, pages and encodings, and explains what it cannot',
  {
    'src/a.txt': 'one\ntwo é😀\nthree\n',
    'wide.txt': Buffer.from('\ufeffwide\r\n', 'utf16le'),
    'blob.bin': Buffer.from([0, 255, 254, 0, 1]),
    [ODD_NAME]: 'odd',
  },
  async ({ run }) => {
    const whole = await run('read_file', { path: 'src/a.txt' });
    assert.deepEqual(
      [whole.content, whole.size, whole.totalLines],
      ['one\ntwo é😀\nthree\n', 21, 3],
    );
    assert.ok(Math.abs(Date.parse(whole.modified) - Date.now()) < 600_000, whole.modified);
    assert.equal(
      (await run('read_file', { path: './src/../src/a.txt', offset: -1 })).content,
      'three\n',
    );
    assert.equal((await run('read_file', { path: 'wide.txt' })).content, 'wide\r\n');
    assert.equal(
      (await run('read_file', { path: 'blob.bin', encoding: 'hex' })).content,
      '00fffe0001',
    );
    assert.equal((await run('read_file', { path: ODD_NAME })).content, 'odd');
    await failsWith('not_text', run('read_file', { path: 'blob.bin' }));
    await failsWith('not_a_file', run('read_file', { path: 'src' }));
    await failsWith(
      'not_found',
      run('read_file', { path: 'src/b.txt' }),
      /Did you mean src\/a.txt/,
    );
    await failsWith('not_found', run('read_file', { path: 'src/a.txt/b' }));
  },
);

check(
  'keeps to the root and the protected set, through symlinks too',
  { '.env': `API_KEY=${SECRET}\n`, 'keys/id_rsa': SECRET, 'src/a.txt': 'a', 'vault/b.txt': 'b' },
  async ({ run, sh, tools, text }) => {
    await sh(
      'ln -s .env notes.txt; ln -s .. up; ln -s src code; ln -s src/a.txt .env.local; ln -s loop loop',
    );
    for (const path of ['.env', 'keys/id_rsa', 'notes.txt', '.env.local', 'code/../.env']) {
      await failsWith('protected_path', run('read_file', { path }));
      await failsWith('protected_path', run('write_file', { path, content: 'x' }));
    }
    for (const path of ['../x', '/etc/passwd', 'up/x', '~/x']) {
      await failsWith('outside_root', run('write_file', { path, content: 'x' }));
    }
    await failsWith('invalid_input', run('read_file', { path: 'loop' }), /loop of symlinks/);
    await failsWith('protected_path', run('delete_file', { path: 'keys', recursive: true }));
    assert.equal(
      (await run('write_file', { path: 'code/new.txt', content: 'n' })).path,
      'src/new.txt',
    );
    assert.deepEqual((await run('search_text', { query: SECRET })).matches, []);
    const root = (await sh('pwd -P')).trim();
    const strict = tools({ deny: [`${root}/vault`] });
    await failsWith('protected_path', strict.read_file.execute({ path: `${root}/vault/b.txt` }));
    assert.equal(await text('.env'), `API_KEY=${SECRET}\n`);
  },
);

check(
  'overwrites only what the conversation has seen',
  { 'a.txt': 'one\ntwo\n' },
  async ({ run, sh, text }) => {
    const write = (...results) =>
      run('write_file', { path: 'a.txt', content: 'new\n' }, having(...results));
    const read = (input) => run('read_file', { path: 'a.txt', ...input }, having());
    await failsWith('not_read', write());
    await failsWith('partial_read', write(await read({ limit: 1 })));
    const seen = await read();
    await sh('echo one > a.txt; echo TWO >> a.txt');
    await failsWith('stale', write(seen));
    assert.equal(await text('a.txt'), 'one\nTWO\n');
    await write(await read());
    assert.equal(await text('a.txt'), 'new\n');
  },
);

check(
  'writes and edits exact bytes, and keeps modes',
  { 'run.sh': '\ufeffecho é\r\necho b\r\n', 'locked.txt': 'l', empty: '' },
  async ({ run, sh, bytes, text }) => {
    await sh('chmod 750 run.sh; chmod 444 locked.txt');
    await run('edit_file', { path: 'run.sh', edits: [{ oldText: 'echo b', newText: 'echo 😀' }] });
    assert.equal(await text('run.sh'), '\ufeffecho é\r\necho 😀\r\n');
    assert.equal(await sh('stat -c %a run.sh'), '750\n');
    const blob = Buffer.from(Array.from({ length: 100_000 }, (_, at) => (at * 7) % 256));
    await run('write_file', {
      path: `a/b/${ODD_NAME}`,
      content: blob.toString('base64'),
      encoding: 'base64',
    });
    assert.deepEqual(await bytes(`a/b/${ODD_NAME}`), blob);
    await run('edit_file', { path: 'run.sh', edits: [{ oldText: 'é', newText: 'e' }] });
    await run('write_file', { path: `a/b/${ODD_NAME}`, content: '' });
    await run('write_file', { path: 'empty', content: 'full' });
    assert.deepEqual([await text(`a/b/${ODD_NAME}`), await text('empty')], ['', 'full']);
    await failsWith(
      'permission_denied',
      run('write_file', { path: 'locked.txt', content: 'x' }),
      /read-only/,
    );
    await failsWith(
      'not_found',
      run('write_file', { path: 'c/d', content: '', createDirs: false }),
    );
    await failsWith('not_found', run('write_file', { path: 'run.sh/d', content: '' }));
    assert.deepEqual(paths(await run('list_files', {})), ['a', 'empty', 'locked.txt', 'run.sh']);
  },
);

check(
  'loses none of several edits at once',
  { 'a.txt': 'a0\nb0\nc0\nd0\n' },
  async ({ run, text }) => {
    const edit = (letter) =>
      run('edit_file', {
        path: 'a.txt',
        edits: [{ oldText: `${letter}0`, newText: `${letter}1` }],
      });
    await Promise.all([...'abcd'].map(edit));
    assert.equal(await text('a.txt'), 'a1\nb1\nc1\nd1\n');
  },
);

check(
  'previews and applies a patch, all or none',
  { 'a.sh': 'one\n', 'b.txt': 'two\n', 'c.txt': 'three\n' },
  async ({ run, sh, text, tools }) => {
    await sh('chmod 755 a.sh');
    const patch = (old) =>
      `*** Begin Patch\n*** Update File: a.sh\n*** Move to: bin/a.sh\n@@\n-one\n+1\n*** Delete File: b.txt\n*** Add File: d/e.txt\n+new\n*** Update File: c.txt\n@@\n-${old}\n+3\n*** End Patch`;
    const all = () => Promise.all(['a.sh', 'bin/a.sh', 'b.txt', 'c.txt', 'd/e.txt'].map(text));
    await failsWith('no_match', run('apply_patch', { patch: patch('absent') }));
    assert.match(
      (await tools().apply_patch.preview({ patch: patch('three') })).diff,
      /^-three\n\+3$/m,
    );
    assert.deepEqual(await all(), ['one\n', null, 'two\n', 'three\n', null]);
    await run('apply_patch', { patch: patch('three') });
    assert.deepEqual(await all(), [null, '1\n', null, '3\n', 'new\n']);
    assert.equal(await sh('stat -c %a bin/a.sh'), '755\n');
  },
);

check(
  'deletes files, links and folders',
  { 'a/b/c.txt': 'c', 'd/e.txt': 'e', 'f.txt': 'f' },
  async ({ run, sh }) => {
    await sh('ln -s d link; ln -s ../d a/link; mkdir hollow');
    await failsWith('not_empty', run('delete_file', { path: 'a' }));
    await failsWith('protected_path', run('delete_file', { path: '.', recursive: true }));
    for (const path of ['link', 'f.txt', 'hollow']) await run('delete_file', { path });
    await run('delete_file', { path: 'a', recursive: true });
    await failsWith('not_found', run('delete_file', { path: 'a' }));
    assert.deepEqual(paths(await run('list_files', { recursive: true })), ['d', 'd/e.txt']);
  },
);

const TREE = {
  '.gitignore': '/build\ndist/\n*.log\n',
  '.env': `API_KEY=${SECRET} needle`,
  'a.log': 'needle',
  'build/out.js': 'needle',
  'dist/out.js': 'needle',
  'node_modules/x/index.js': 'needle',
  'src/.gitignore': '!keep.log\ngenerated.ts\n',
  'src/a.ts': 'const needle = 1;\nconst Needle2 = 22;\n',
  'src/build/b.ts': 'é needle\r\n',
  'src/generated.ts': 'needle',
  'src/keep.log': 'needle',
  'src/latin.txt': Buffer.from('Le café est très réputé, déjà needle\n', 'latin1'),
  'src/wide.txt': Buffer.from('\ufeff日本語 needle\n', 'utf16le'),
  'src/two\nlines.txt': 'needle',
  'z.bin': Buffer.from('needle\0\0\0\x01'),
};
const SHOWN = [
  'src/a.ts',
  'src/build/b.ts',
  'src/keep.log',
  'src/latin.txt',
  'src/two\nlines.txt',
  'src/wide.txt',
];

check('lists by the ignore rules, in pages', TREE, async ({ run, sh, tools }) => {
  await sh('ln -s src code; ln -s .. src/up; ln -s nowhere broken');
  const all = [
    '.gitignore',
    'broken',
    'code',
    'node_modules',
    'node_modules/x',
    'node_modules/x/index.js',
    'src',
    'src/.gitignore',
    'src/build',
    'src/up',
    ...SHOWN,
    'z.bin',
  ].sort();
  const { files } = await run('list_files', { recursive: true });
  assert.deepEqual(paths({ files }), all);
  const facts = (path) =>
    files.filter((file) => file.path === path).map((file) => [file.size, file.isDirectory])[0];
  assert.deepEqual(['src/a.ts', 'code', 'src'].map(facts), [
    [38, false],
    [0, true],
    [0, true],
  ]);
  assert.ok(files.every((file) => Date.parse(file.modified) >= 0));
  const pages = await allPages(tools().list_files, { recursive: true, limit: 7 });
  assert.deepEqual(pages.flatMap(paths), all);
  assert.deepEqual(paths(await run('list_files', { pattern: '**/*.ts' })), SHOWN.slice(0, 2));
  assert.deepEqual(paths(await run('list_files', { path: 'src', pattern: '**/*.log' })), [
    'src/keep.log',
  ]);
  assert.deepEqual(paths(await run('list_files', { path: 'dist', recursive: true })), [
    'dist/out.js',
  ]);
  const ignored = await run('list_files', { pattern: '**/out.js', includeIgnored: true });
  assert.deepEqual(paths(ignored), ['build/out.js', 'dist/out.js']);
});

check('searches in every syntax and encoding', TREE, async ({ run, tools }) => {
  const search = (input) => run('search_text', { path: 'src', ...input });
  assert.deepEqual(paths(await search({ query: 'needle' })), SHOWN);
  const pages = await allPages(tools().search_text, { query: 'needle', limit: 2 });
  assert.deepEqual(pages.flatMap(paths), ['node_modules/x/index.js', ...SHOWN]);
  const found = async (input) =>
    (await search(input)).matches.map(({ path, line }) => `${path}:${line}`);
  assert.deepEqual(await found({ query: 'NEEDLE2', ignoreCase: true }), ['src/a.ts:2']);
  assert.deepEqual(await found({ query: 'NEEDLE2' }), []);
  assert.deepEqual(await found({ query: 'absent|Needle\\d' }), ['src/a.ts:2']);
  assert.deepEqual(await found({ query: '\\d\\d', regex: true }), ['src/a.ts:2']);
  assert.deepEqual(await found({ query: '1;\nconst' }), ['src/a.ts:1']);
  assert.deepEqual(await found({ query: 'très réputé' }), ['src/latin.txt:1']);
  assert.deepEqual(await found({ query: '日本語' }), ['src/wide.txt:1']);
  assert.deepEqual(await found({ query: `'$(touch x)" [a-{ \\` }), []);
  assert.deepEqual(await found({ query: 'needle', glob: 'b.*' }), ['src/build/b.ts:1']);
  assert.deepEqual(await found({ query: 'needle', path: 'a.log' }), ['a.log:1']);
});

check(
  'runs lines and programs',
  { 'sub/a.txt': 'a', '.env': `API_KEY=${SECRET}\n` },
  async ({ run, tools }) => {
    const facts = async (input) => {
      const { exitCode, stdout, stderr } = await run('run_command', input);
      return [exitCode, stdout, stderr];
    };
    assert.deepEqual(await facts({ command: 'printf é; echo bad >&2; exit 3' }), [3, 'é', 'bad\n']);
    assert.deepEqual(await facts({ command: 'ls', cwd: 'sub' }), [0, 'a.txt\n', '']);
    assert.deepEqual(await facts({ command: 'printf', args: ['%s|', ODD_NAME, '$HOME'] }), [
      0,
      `${ODD_NAME}|$HOME|`,
      '',
    ]);
    assert.deepEqual(await facts({ command: 'cat', stdin: `it's é\n` }), [0, `it's é\n`, '']);
    assert.match(
      (await facts({ command: 'wc', args: ['-c'], stdin: 'x'.repeat(200_000) }))[1],
      /^ *200000\n$/,
    );
    assert.deepEqual(await facts({ command: 'cat' }), [0, '', '']);
    await failsWith(
      'not_found',
      run('run_command', { command: 'no-such-program', args: ['a'] }),
      /no-such-program/,
    );
    await failsWith('outside_root', run('run_command', { command: 'ls', cwd: '..' }));
    const withEnv = tools({ env: { COLOUR: `dark 'red'` } }).run_command;
    assert.equal((await withEnv.execute({ command: 'echo "$COLOUR"' })).stdout, `dark 'red'\n`);
    assert.doesNotMatch((await facts({ command: 'cat .env' }))[1], /sk-live/);
    const fresh = 'echo "NEW_TOKEN=ghp_$(echo 0a1b2c3d4e5f6a7b8c9d)" > sub/.env; cat sub/.env';
    assert.match((await facts({ command: fresh }))[1], /^NEW_TOKEN=(?!ghp_0a1b)/);
  },
);

check('keeps all of a long output, and ends a command at its time limit', {}, async ({ run }) => {
  const { truncated, jobId, stdout } = await run('run_command', { command: 'seq 1 30000' });
  assert.ok(truncated && stdout.startsWith('1\n2\n') && stdout.endsWith('\n30000\n'));
  assert.match(
    (await run('job', { operation: 'output', jobId, query: '15151' })).output,
    /^\d+:15151\n$/,
  );
  const slow = await run('run_command', { command: 'sleep 60', timeoutMs: 2500 });
  assert.deepEqual([slow.timedOut, slow.exitCode], [true, null]);
});

check(
  'runs a job, feeds it and stops it',
  {},
  async ({ run, sh }) => {
    const command =
      'echo $$ > pid; echo ready; while read -r line; do echo "got $line"; done; sleep 600';
    const { jobId, running } = await run('run_command', { command, background: true });
    const job = (operation, more) => run('job', { operation, jobId, ...more });
    assert.ok(running && (await job('output', { waitFor: 'ready' })).found);
    assert.match((await job('input', { text: 'é\n', waitFor: 'got é' })).output, /got é\n$/);
    assert.equal((await job('stop')).running, false);
    assert.doesNotMatch(await sh('cat /proc/$(cat pid)/stat 2>/dev/null || true'), /\) [RS] /);
    const short = await run('run_command', { command: 'cat; exit 4', background: true });
    await run('job', { operation: 'input', jobId: short.jobId, text: 'end\n\u0004' });
    assert.equal(
      (await run('job', { operation: 'output', jobId: short.jobId, timeoutMs: 60_000 })).exitCode,
      4,
    );
  },
  'input',
);

check(
  'does not wait for what a command leaves in the background',
  {},
  async ({ run, sh }) => {
    const result = await run('run_command', { command: 'sleep 600 & echo started' });
    assert.deepEqual([result.stdout, result.exitCode, result.timedOut], ['started\n', 0, false]);
    assert.match(result.note, /background processes were ended/);
    const quiet = await run('run_command', { command: 'sleep 600 >/dev/null 2>&1 & echo $!' });
    assert.match(quiet.note, /background processes were ended/);
    const state = `cat /proc/${quiet.stdout.trim()}/stat 2>/dev/null || true`;
    while (/\) [RS] /.test(await sh(state))) await sleep(20);
  },
  'jobs',
);

check(
  'follows git in walks and in the diff',
  {
    '.gitignore': '*.log\n',
    'app/a.txt': 'one\n',
    'app/kept.log': 'one',
    'app/b.log': 'one',
    'app/c.LOG': 'one',
    'app/own.txt': 'one',
    'app/.env': 'A=1\n',
  },
  async ({ run, sh, tools }) => {
    await sh(
      `git init -q; git config core.ignoreCase true; echo own.txt > .git/info/exclude; git add . && git add -f app/kept.log && ${GIT} commit -qm a`,
    );
    const inApp = tools({ root: `${(await sh('pwd -P')).trim()}/app` });
    assert.deepEqual(paths(await inApp.search_text.execute({ query: 'one' })), [
      'a.txt',
      'kept.log',
    ]);
    await sh(
      `echo API_KEY=${SECRET} > app/.env; echo "two ${SECRET}" >> app/a.txt; echo new > app/n.txt`,
    );
    const index = await sh('sha256sum .git/index');
    const { files, diff, note } = await run('git_diff', {});
    assert.deepEqual(
      files.map(({ path, status }) => `${status} ${path}`),
      ['modified app/a.txt', 'added app/n.txt'],
    );
    assert.match(diff, /^\+two (?!sk-live)/m);
    assert.match(note, /protected: 1/);
    assert.equal(await sh('sha256sum .git/index'), index);
    await failsWith('not_found', run('git_diff', { range: 'absent' }));
  },
  'git',
);

check(
  "masks the passwords in git's settings",
  {},
  async ({ run, sh }) => {
    const remote = (name) =>
      `git remote add origin https://bob:${name}-9f8e7d6c5b@example.com/a.git`;
    await sh(`git init -q; ${remote('top')}; mkdir -p .git/modules
      git init -q --separate-git-dir .git/modules/lib lib; cd lib; ${remote('lib')}`);
    const { stdout } = await run('run_command', { command: 'git remote -v; git -C lib remote -v' });
    assert.equal(stdout.match(/example.com/g).length, 4);
    assert.doesNotMatch(stdout, /9f8e7d6c5b/);
  },
  'git',
);

check(
  'masks secrets under a root of any name',
  { 'app.git/.env': `API_KEY=${SECRET}\n` },
  async ({ sh, tools }) => {
    const { run_command } = tools({ root: `${(await sh('pwd -P')).trim()}/app.git` });
    assert.match(
      (await run_command.execute({ command: 'cat .env' })).stdout,
      /^API_KEY=(?!sk-live)/,
    );
  },
);

check('runs a long line, with variables of any name', {}, async ({ tools, text }) => {
  const { run_command } = tools({ env: { program: 'a', status: 'b', file: 'c' } });
  const quotes = `'`.repeat(56_000);
  const command = `cat > long.txt <<'END'\n${quotes}\nEND\necho $program$status$file`;
  assert.equal((await run_command.execute({ command })).stdout, 'abc\n');
  assert.equal(await text('long.txt'), `${quotes}\n`);
});

check(
  'runs vitest',
  {
    'package.json': '{"type":"module"}',
    'a.test.js': `import { expect, test } from 'vitest';\ntest('passes', () => {});\ntest('fails', () => expect(1).toBe(2));\n`,
  },
  async ({ run, sh }) => {
    await failsWith('not_found', run('run_vitest', {}), /not installed/);
    const packages = fileURLToPath(new URL('../../node_modules', import.meta.url));
    await sh('mkdir node_modules');
    symlinkSync(join(packages, 'vitest'), join((await sh('pwd')).trim(), 'node_modules/vitest'));
    const { passed, failed, failures } = await run('run_vitest', {});
    assert.deepEqual([passed, failed, failures[0].path, failures[0].line], [1, 1, 'a.test.js', 3]);
  },
  'node',
);
