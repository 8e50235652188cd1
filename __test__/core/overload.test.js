// The process's budget, and shortages. Each case needs a process of its own, as both are global.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { POSIX, scratch } from '../support/index.js';
import { LINUX } from '../support/sessions.js';

/** Runs the text of `scenario`, which gets the package, the tests' support and `assert`. */
function runAlone(scenario, { env = {}, descriptors } = {}) {
  const script = join(scratch(), 'scenario.mjs');
  const modules = [
    import.meta.resolve('toolbox-native'),
    import.meta.resolve('../support/index.js'),
  ];
  const imports = modules.map((url) => `...(await import(${JSON.stringify(url)}))`);
  writeFileSync(
    script,
    `import assert from 'node:assert/strict';
    await (${scenario})({ assert, packageUrl: ${JSON.stringify(modules[0])}, ${imports} });
    process.stdout.write('done', () => process.exit());`,
  );
  const limit = descriptors ? ['sh', '-c', `ulimit -n ${descriptors} && exec "$@"`, 'sh'] : [];
  const [program, ...args] = [...limit, process.execPath, script];
  const options = { env: { ...process.env, ...env }, encoding: 'utf8', timeout: 120_000 };
  assert.equal(execFileSync(program, args, options), 'done');
}

test('with few descriptors free, a call is right or says that they are short', POSIX, () => {
  async function scenario({ assert, scratch, codingToolkit, webFetch }) {
    const { closeSync, openSync, utimesSync } = await import('node:fs');
    const { execFileSync } = await import('node:child_process');
    const root = scratch({
      '.gitignore': '*.log\n',
      'a/b/.gitignore': 'built\n',
      'a/b/built': 'pin',
      'a/b/c/d/deep': 'pin',
      'a/b/excluded': 'pin',
      'a/b/tracked.log': 'pin',
      'a/b/other.log': 'pin',
      'cafe\u0301': 'accent',
      'ca.pem': '-----BEGIN CERTIFICATE-----\n',
    });
    const setUp =
      'git init -q && echo excluded > .git/info/exclude && git add -f a/b/tracked.log && ' +
      'git -c user.name=a -c user.email=a@a.test commit -qm a';
    execFileSync('sh', ['-c', setUp], { cwd: root });
    // What is read of an index that is no longer new is kept.
    utimesSync(`${root}/.git/index`, 1000, 1000);
    const { tools } = codingToolkit({ root, sandbox: 'auto' });
    const server = (await import('node:net')).createServer().listen(0, '127.0.0.1');
    await new Promise((resolve) => server.once('listening', resolve));
    const { port } = server.address();
    const origins = [`http://127.0.0.1:${port}`, `http://localhost:${port}`];
    const paths = (items) => items.map(({ path }) => path).join(' ');
    const found = 'a/b/c/d/deep a/b/tracked.log';
    const cases = [
      [
        tools.search_text,
        { query: 'pin' },
        (it) => [paths(it.matches), it.note],
        [found, undefined],
      ],
      [tools.search_text, { query: 'pin', path: 'a/b' }, (it) => paths(it.matches), found],
      [tools.list_files, { pattern: '**/{deep,*.log}' }, (it) => paths(it.files), found],
      [tools.read_file, { path: 'caf\u00e9' }, (it) => it.content, 'accent'],
      [tools.read_file, { path: 'ca.pem' }, (it) => it.size, 28],
      [tools.write_file, { path: 'caf\u00e9', content: 'accent' }, (it) => it.path, 'cafe\u0301'],
      [tools.git_diff, { range: 'HEAD', path: 'a/b/c' }, (it) => paths(it.files), 'a/b/c/d/deep'],
      [tools.run_command, { command: 'echo up' }, (it) => it.stdout, 'up\n'],
    ];
    const isShort = (error) => error.code === 'io' && error.retryable;
    async function withFree(count, call) {
      const taken = [];
      assert.throws(() => {
        for (;;) taken.push(openSync('/dev/null'));
      }, /EMFILE/);
      for (const descriptor of taken.splice(0, count)) closeSync(descriptor);
      const outcome = await call().catch((error) => error);
      for (const descriptor of taken) closeSync(descriptor);
      return outcome;
    }
    // The very first call cannot start the runtime, which must not be the end of it.
    const first = () => tools.read_file.execute({ path: 'ca.pem' });
    assert.ok(isShort(await withFree(0, first)));
    await first();
    // Before any command, whose descriptors can come free a moment after it.
    for (const url of origins) {
      const outcome = await withFree(0, () => webFetch({ allowlist: origins }).execute({ url }));
      assert.ok(isShort(outcome), outcome.message);
    }
    for (const [tool, input, essence, expected] of cases) {
      const shortAt = [];
      for (let free = 0; free <= 30; free++) {
        const outcome = await withFree(free, () => tool.execute(input));
        const label = `${tool.name} with ${free} free: ${outcome.code} ${outcome.message}`;
        if (outcome instanceof Error) assert.ok(isShort(outcome), label);
        else assert.deepEqual(essence(outcome), expected, label);
        if (outcome instanceof Error) shortAt.push(free);
      }
      assert.ok(shortAt.length > 0 && !shortAt.includes(30), `${tool.name}: ${shortAt}`);
    }
  }
  runAlone(scenario, { descriptors: 200 });
});

test('requests to many sites leave few connections open', POSIX, () => {
  async function scenario({ assert, webFetch }) {
    const { createServer } = await import('node:http');
    const { once } = await import('node:events');
    const allowlist = [];
    while (allowlist.length < 90) {
      const server = createServer({ keepAliveTimeout: 100_000 }, (_, reply) => reply.end('up'));
      await once(server.listen(0, '127.0.0.1'), 'listening');
      allowlist.push(`http://127.0.0.1:${server.address().port}`);
    }
    // With both ends of each connection, there is room for some forty.
    const tool = webFetch({ allowlist });
    for (const url of allowlist) assert.equal((await tool.execute({ url })).content, 'up');
  }
  runAlone(scenario, { descriptors: 200 });
});

test('an adapter that hangs leaves places to the others and to the disk', () => {
  async function scenario({ assert, scratch, fileToolkit, readFile }) {
    const over = (readFile) =>
      fileToolkit({ fs: { readFile, writeFile() {}, readdir: () => [] } }).tools.file_read;
    const [answers, input] = [[], { path: 'a' }];
    let isHung = true;
    const hung = over(() => (isHung ? new Promise((answer) => answers.push(answer)) : 'late'));
    const calls = Array.from({ length: 300 }, () => hung.execute(input));
    while (answers.length < 16) {
      assert.equal((await over(() => 'other').execute(input)).content, 'other');
    }
    assert.equal((await readFile({ root: scratch({ a: 'disk' }) }).execute(input)).content, 'disk');
    assert.equal(answers.length, 16);
    isHung = false;
    for (const answer of answers) answer('late');
    for (const call of calls) assert.equal((await call).content, 'late');
  }
  runAlone(scenario);
});

test('a call that is still queued gives up at its deadline, or on an abort', () => {
  async function scenario({ assert, failsWith, fileToolkit }) {
    const over = (readFile, options) =>
      fileToolkit({ fs: { readFile, writeFile() {}, readdir: () => [] }, ...options }).tools;
    const input = { path: 'a' };
    over(() => new Promise(() => {})).file_read.execute(input);
    const hasty = over(assert.fail, { timeoutMs: 10 }).file_read;
    const error = await failsWith('timeout', hasty.execute(input), /server is busy/);
    assert.deepEqual([error.retryable, error.retryAfterMs], [true, 1000]);
    const controller = new AbortController();
    const call = over(assert.fail).file_read.execute(input, { abortSignal: controller.signal });
    controller.abort();
    await assert.rejects(call, { name: 'AbortError' });
  }
  runAlone(scenario, { env: { TOOLBOX_REMOTE_CALLS: '1' } });
});

test('calls that each need all of the memory take turns, and none waits for ever', () => {
  async function scenario({ assert, scratch, codingToolkit, webFetch }) {
    const line = `${'word '.repeat(500_000)}pin`;
    const server = (await import('node:http')).createServer((_, response) =>
      response.setHeader('content-type', 'text/plain').end(line),
    );
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    const url = `http://127.0.0.1:${server.address().port}`;
    const root = scratch({ held: line, streamed: line.repeat(3), edited: `END\n${line}` });
    const { tools } = codingToolkit({ root, timeoutMs: 100_000 });
    const fetch = webFetch({ allowlist: [url], timeoutMs: 100_000 });
    const edits = [{ oldText: 'END', newText: 'more END' }];
    const work = [
      async () =>
        assert.equal((await tools.search_text.execute({ query: 'pin' })).matches.length, 3),
      async () => assert.match((await fetch.execute({ url, find: 'pin' })).content, /pin$/m),
      () => tools.edit_file.execute({ path: 'edited', edits }),
    ];
    await Promise.all([...work, ...work, ...work].map((start) => start()));
    const { content } = await tools.read_file.execute({ path: 'edited', limit: 1 });
    assert.equal(content, 'more more more END\n');
  }
  runAlone(scenario, { env: { TOOLBOX_MEMORY_MB: '1' } });
});

test('past their share of memory, the scopes used longest ago end', () => {
  async function scenario({ assert, scratchpad }) {
    const write = { operation: 'write', key: 'a', value: 'x'.repeat(400_000) };
    const count = async (scope) =>
      (await scratchpad({ scope }).execute({ operation: 'list' })).notes.length;
    // What runs hold is no reason to end a scope.
    const run = { messages: [{ role: 'user', content: 'Go.' }] };
    for (const key of 'abcd') await scratchpad.execute({ ...write, key }, run);
    for (const scope of ['first', 'second']) await scratchpad({ scope }).execute(write);
    assert.equal(await count('first'), 1);
    await scratchpad({ scope: 'third' }).execute(write);
    assert.deepEqual(
      [await count('third'), await count('first'), await count('second')],
      [1, 1, 0],
    );
  }
  runAlone(scenario, { env: { TOOLBOX_MEMORY_MB: '8' } });
});

test("one thread's old scopes end before another thread's new ones", () => {
  async function scenario({ assert, packageUrl, scratchpad }) {
    const { Worker } = await import('node:worker_threads');
    const { once } = await import('node:events');
    const fill = `(async () => {
      const { parentPort, workerData } = await import('node:worker_threads');
      const { scratchpad } = await import(workerData);
      const write = { operation: 'write', key: 'a', value: 'x'.repeat(400_000) };
      for (const scope of 'abcdef') await scratchpad({ scope }).execute(write);
      parentPort.on('message', () => {}).postMessage('full');
    })()`;
    await once(new Worker(fill, { eval: true, workerData: packageUrl }), 'message');
    const pads = ['first', 'second'].map((scope) => scratchpad({ scope }));
    for (const pad of pads) await pad.execute({ operation: 'write', key: 'a', value: 'kept' });
    for (const pad of pads) {
      assert.equal((await pad.execute({ operation: 'read', key: 'a' })).value, 'kept');
    }
  }
  runAlone(scenario, { env: { TOOLBOX_MEMORY_MB: '8' } });
});

test('a call that runs out of time after a long queue says so', () => {
  async function scenario({ failsWith, fileToolkit }) {
    const hung = (timeoutMs) => {
      const fs = { readFile: () => new Promise(() => {}), writeFile() {}, readdir: () => [] };
      return fileToolkit({ fs, timeoutMs }).tools.file_read.execute({ path: 'a' });
    };
    await Promise.all([
      failsWith('timeout', hung(600), /Ask for less/),
      failsWith('timeout', hung(1200), /server is busy/),
    ]);
  }
  runAlone(scenario, { env: { TOOLBOX_REMOTE_CALLS: '1' } });
});

test(
  'while commands fill their places, a diff runs, and a late one tells of the queue',
  POSIX,
  () => {
    async function scenario({ assert, scratch, codingToolkit }) {
      const { execFileSync } = await import('node:child_process');
      const { existsSync, writeFileSync } = await import('node:fs');
      const { setTimeout: sleep } = await import('node:timers/promises');
      const root = scratch();
      execFileSync('git', ['init', '-q'], { cwd: root });
      const { tools } = codingToolkit({ root });
      const run = (command, timeoutMs) => tools.run_command.execute({ command, timeoutMs });
      const names = ['a', 'b', 'c'];
      const long = names.map((name) => run(`: > ${name}; until [ -e end ]; do sleep 0.05; done`));
      while (!names.every((name) => existsSync(`${root}/${name}`))) await sleep(10);
      await tools.git_diff.execute({});

      const late = run('sleep 60', 3000).catch((error) => ({ note: error.message }));
      await sleep(1000);
      writeFileSync(`${root}/end`, '');
      assert.match((await late).note, /server is busy/);
      for (const call of long) assert.equal((await call).exitCode, 0);
    }
    runAlone(scenario, { descriptors: 256 });
  },
);

test("a job that others' jobs leave no place for can be tried again", POSIX, () => {
  async function scenario({ assert, failsWith, scratch, codingToolkit }) {
    const kits = Array.from({ length: 6 }, () => codingToolkit({ root: scratch() }));
    const start = ({ tools }) =>
      tools.run_command.execute({ command: 'sleep 60', background: true });
    await Promise.all(kits.slice(1).map(start));
    assert.equal((await failsWith('io', start(kits[0]), /as many jobs/)).retryable, true);
    await kits[1].close();
    assert.equal((await start(kits[0])).running, true);
    await Promise.all(kits.map((kit) => kit.close()));
  }
  runAlone(scenario, { descriptors: 256 });
});

test('calls that are aborted, or whose thread ends, give back their places', () => {
  async function scenario({ assert, packageUrl, fileToolkit }) {
    const { Worker } = await import('node:worker_threads');
    const { once } = await import('node:events');
    const read = (readFile, options) =>
      fileToolkit({ fs: { readFile, writeFile() {}, readdir: () => [] } }).tools.file_read.execute(
        { path: 'a' },
        options,
      );
    const hang = `(async () => {
      const { parentPort, workerData } = await import('node:worker_threads');
      const { fileToolkit } = await import(workerData);
      const readFile = () => new Promise(() => parentPort.postMessage('hung'));
      const fs = { readFile, writeFile() {}, readdir: () => [] };
      const { tools } = fileToolkit({ fs, timeoutMs: 600_000 });
      for (let call = 0; call < 20; call++) tools.file_read.execute({ path: 'a' });
    })()`;
    const worker = new Worker(hang, { eval: true, workerData: packageUrl });
    await once(worker, 'message');
    await worker.terminate();

    const [controller, calls] = [new AbortController(), []];
    await new Promise((hasBegun) => {
      const hung = () => new Promise(() => hasBegun());
      for (let call = 0; call < 5; call++) {
        calls.push(assert.rejects(read(hung, { abortSignal: controller.signal })));
      }
    });
    controller.abort();
    await Promise.all(calls);
    assert.equal((await read(() => 'served')).content, 'served');
  }
  runAlone(scenario, { env: { TOOLBOX_REMOTE_CALLS: '1' } });
});

test('under a limit on address space, work that fits runs, and the rest is refused', LINUX, () => {
  async function scenario({ assert, failsWith, scratch, codingToolkit }) {
    const { execFileSync } = await import('node:child_process');
    const { appendFileSync, readFileSync } = await import('node:fs');
    const root = scratch({ 'fits/line': `${'word '.repeat(1_000_000)}pin`, 'too-long/line': '' });
    for (let part = 0; part < 60; part++) appendFileSync(`${root}/too-long/line`, 'w'.repeat(1e6));
    const { tools } = codingToolkit({ root });
    const mapped = 1024 * /VmSize:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1];
    execFileSync('prlimit', [`--pid=${process.pid}`, `--as=${mapped + 170e6}`]);
    const search = (path) => tools.search_text.execute({ query: 'pin', path });
    for (const { matches } of await Promise.all(Array.from({ length: 8 }, () => search('fits')))) {
      assert.equal(matches.length, 1);
    }
    assert.equal((await failsWith('io', search('too-long'), /out of memory/)).retryable, true);
  }
  runAlone(scenario);
});
