import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Worker } from 'node:worker_threads';
import { createSubprocessTool } from 'toolbox-native';
import { failsWith, runScript, scratch } from '../support/index.js';
import { isRunning, stateOf, until, watchdogOf, withEnv } from '../support/process.js';

const PACKAGE = new URL('../../index.js', import.meta.url).href;
const LINUX = { skip: process.platform !== 'linux' };

function setUp(files, options) {
  const root = scratch(files);
  const tool = createSubprocessTool({ cwd: root, sandbox: 'auto', ...options });
  const run = (command, rest, call) => tool.execute({ command, ...rest }, call);
  return { root, tool, run };
}

/** Starts two sleepers, and writes their ids and the shell's to a file. */
const SLEEPERS = 'sleep 40 & a=$!; sleep 41 & echo $a $! $$ > ids; mv ids pids; wait';

async function sleepersIn(root) {
  await until(() => existsSync(join(root, 'pids')));
  return readFileSync(join(root, 'pids'), 'utf8').trim().split(' ');
}

test('a shell line gives its exit code and both streams', async () => {
  const { tool, run } = setUp({}, { sandbox: false });
  const { durationMs, ...result } = await run('echo out; echo err >&2; exit 3');
  assert.deepEqual(result, {
    exitCode: 3,
    stdout: 'out\n',
    stderr: 'err\n',
    timedOut: false,
    truncated: false,
    sandboxed: false,
  });
  assert.ok(Number.isInteger(durationMs));
  assert.equal(tool.name, 'run_command');
  assert.match(tool.description, /(Linux|macOS).*bash/);
});

test('args reach the program as text', async () => {
  const args = ['%s|', '$HOME', 'a b', '; echo x', '*', '', 'é😀'];
  const { stdout } = await setUp({ file: '' }).run('printf', { args });
  assert.equal(stdout, '$HOME|a b|; echo x|*||é😀|');
});

test('the option shell picks the interpreter', async () => {
  const { tool, run } = setUp({}, { shell: 'bash' });
  assert.equal((await run('echo {1..3}')).stdout, '1 2 3\n');
  assert.match(tool.description, /line for bash/);
});

test('stdin is empty by default, and may be large or unread', async () => {
  const { run } = setUp();
  const stdin = 'line\n'.repeat(400_000);
  assert.equal((await run('wc -l')).stdout.trim(), '0');
  assert.equal((await run('wc -l', { stdin })).stdout.trim(), '400000');
  assert.equal((await run('cat', { stdin })).truncated, true);
  assert.equal((await run('true', { stdin })).exitCode, 0);
});

test('without stdin, a program does not take its input for a pipe to read', async () => {
  const { run } = setUp();
  const line = 'test -p /dev/stdin && echo piped || echo none';
  assert.equal((await run(line)).stdout, 'none\n');
  assert.equal((await run(line, { stdin: 'x' })).stdout, 'piped\n');
});

test('each call has process.env as it is at that moment', async () => {
  const script = (word) => `#!/bin/sh\necho ${word} $STEP`;
  const { root, run } = setUp({ 'a/which': script('a'), 'b/which': script('b') });
  for (const folder of 'ab') chmodSync(join(root, folder, 'which'), 0o755);
  const say = async (env) => (await withEnv(env, () => run('which', { args: [] }))).stdout;
  const [a, b] = [join(root, 'a'), join(root, 'b')];
  for (let round = 0; round < 20; round++) {
    assert.equal(await say({ PATH: a, STEP: '1' }), 'a 1\n');
    assert.equal(await say({ PATH: a, STEP: '2' }), 'a 2\n');
    assert.equal(await say({ PATH: b, STEP: '2' }), 'b 2\n');
    assert.equal(await say({ PATH: b }), 'b\n');
  }
});

test('commands work in a host that has closed its own input and errors', () => {
  for (const sandbox of [false, 'auto']) {
    const output = runScript(`
      import { closeSync } from 'node:fs';
      import { createSubprocessTool } from 'toolbox-native';
      const tool = createSubprocessTool(${JSON.stringify({ cwd: scratch(), sandbox })});
      await tool.execute({ command: 'true' });
      closeSync(0);
      closeSync(2);
      for (const stdin of ['', 'in']) {
        const { stdout, stderr } = await tool.execute({ command: 'cat; printf err >&2', stdin });
        console.log(stdout + '|' + stderr);
      }`);
    assert.equal(output, '|err\nin|err\n');
  }
});

test('a replaced process.env counts, and one that cannot be read stops the command', async () => {
  const { root, run } = setUp();
  const real = process.env;
  const under = (env, line) => {
    process.env = env;
    const result = run(line);
    process.env = real;
    return result;
  };
  const odd = { ...real, COUNT: 3, GONE: undefined, SPLIT: 'a\0b', LAST: 'z' };
  assert.equal((await under(odd, 'echo $COUNT,$GONE,$SPLIT,$LAST')).stdout, '3,,,z\n');
  const broken = Object.defineProperty({ ...real }, 'BAD', { get: () => assert.fail('no') });
  await failsWith('internal', under(broken, 'touch ran'), /process\.env: .*no/);
  assert.equal(existsSync(join(root, 'ran')), false);
});

test('cwd is a folder inside the root', async () => {
  const { root, run } = setUp({ 'sub/run.sh': '#!/bin/sh\npwd', '.git/': '' });
  chmodSync(join(root, 'sub/run.sh'), 0o755);
  assert.equal((await run('./run.sh', { args: [], cwd: 'sub' })).stdout, `${root}/sub\n`);
  await failsWith('outside_root', run('pwd', { cwd: '..' }));
  await failsWith('protected_path', run('pwd', { cwd: '.git' }));
  await failsWith('not_found', run('pwd', { cwd: 'sup' }), /Did you mean sub/);
  await failsWith('invalid_input', run('pwd', { cwd: 'sub/run.sh' }), /not a folder/);
});

test('what cannot be started is an error that says why', async () => {
  const { root, run } = setUp({ plain: 'text', orphan: '#!/no/such/shell\n', bare: 'echo' });
  for (const name of ['orphan', 'bare']) chmodSync(join(root, name), 0o755);
  await failsWith('not_found', run('no-such-program', { args: [] }), /no-such-program was not/);
  await failsWith('not_found', run('ls -l', { args: ['.'] }), /Leave `args` out/);
  await failsWith('not_found', run('./orphan', { args: [] }), /interpreter/);
  await failsWith('permission_denied', run('./plain', { args: [] }), /not an executable/);
  await failsWith('permission_denied', run('./bare', { args: [] }), /through its interpreter/);
  await failsWith('invalid_input', run('echo \0'), /NUL/);
  await failsWith('invalid_input', run(''), /`command`/);
  await failsWith('too_large', run(`echo ${'x'.repeat(8 << 20)}`), /`stdin`/);
  assert.equal((await run('no-such-program')).exitCode, 127);
});

test('bad options throw at creation', async () => {
  for (const options of [
    { sandbox: 'yes' },
    { sandbox: { netwrok: false } },
    { sandbox: { writable: [''] } },
    { env: { A: 1 } },
    { env: { 'A=B': 'c' } },
    { cwd: undefined },
  ]) {
    await failsWith('invalid_config', () => createSubprocessTool(options));
  }
  const choices = /`sandbox` must be a boolean or "auto" or an object/;
  await failsWith('invalid_config', () => createSubprocessTool({ sandbox: 'off' }), choices);
});

test('a signal is reported by name, and the host’s ignored ones are not inherited', async () => {
  const { run } = setUp();
  const killed = await run('kill -KILL $$');
  assert.deepEqual([killed.exitCode, killed.signal], [null, 'SIGKILL']);
  const piped = await run('yes | head -1');
  assert.deepEqual([piped.stdout, piped.stderr], ['y\n', '']);
});

test('a timeout ends the group and keeps the output so far', async () => {
  const { run } = setUp();
  const result = await run('sleep 40 & echo $! $$; exec sleep 41', { timeoutMs: 1000 });
  assert.deepEqual([result.timedOut, result.signal], [true, 'SIGTERM']);
  assert.deepEqual(result.stdout.trim().split(' ').map(isRunning), [false, false]);
});

test('a command gets to clean up, and is killed if it will not end', async () => {
  const { run } = setUp({}, { timeoutMs: 1000 });
  const [polite, stubborn] = await Promise.all([
    run('trap "echo cleaned; exit 0" TERM; sleep 40 & wait'),
    run('trap "" TERM; sleep 40', { timeoutMs: 600_000 }),
  ]);
  assert.deepEqual([polite.timedOut, polite.stdout], [true, 'cleaned\n']);
  assert.deepEqual([stubborn.timedOut, stubborn.signal], [true, 'SIGKILL']);
});

test('an abort ends the group before it rejects', async () => {
  const { root, run } = setUp();
  const controller = new AbortController();
  const call = run(SLEEPERS, {}, { abortSignal: controller.signal });
  const pids = await sleepersIn(root);
  controller.abort(new Error('enough'));
  await assert.rejects(call, /enough/);
  assert.deepEqual(pids.filter(isRunning), []);
  assert.equal(stateOf(pids[2]), '');
});

test('the command’s end takes its background processes along', async () => {
  const { stdout, timedOut } = await setUp().run('sleep 40 & echo $!');
  assert.deepEqual([timedOut, isRunning(stdout.trim())], [false, false]);
});

test('a descendant that leaves the group ends too, where Linux can find it', async () => {
  const script = `const child = require('child_process')
    .spawn('sleep', ['40'], { detached: true, stdio: 'inherit' });
    child.unref(); console.log(child.pid);`;
  const { stdout, exitCode } = await setUp().run('node', { args: ['-e', script] });
  assert.deepEqual([exitCode, isRunning(stdout.trim())], [0, process.platform !== 'linux']);
  if (process.platform !== 'linux') process.kill(Number(stdout));
});

test('many commands at once keep their own output, and leave no zombies', async () => {
  const { run } = setUp();
  const calls = Array.from({ length: 100 }, (_, index) => run(`echo ${index} $$`));
  const lines = (await Promise.all(calls)).map(({ stdout }) => stdout.trim().split(' '));
  assert.deepEqual(
    lines.map(([index]) => Number(index)),
    lines.map((_, index) => index),
  );
  assert.equal(stateOf(lines.map(([, pid]) => pid).join(',')), '');
});

function hostScript(root, line = SLEEPERS) {
  return `import(${JSON.stringify(PACKAGE)}).then(async ({ createSubprocessTool }) => {
    const tool = createSubprocessTool({ cwd: ${JSON.stringify(root)}, sandbox: 'auto' });
    const long = tool.execute({ command: ${JSON.stringify(`sleep 0.2; ${line}`)} });
    await Promise.all([long, tool.execute({ command: 'true' })]);
  })`;
}

for (const signal of ['SIGKILL', 'SIGINT']) {
  test(`the host’s death by ${signal} ends the group`, async () => {
    const root = scratch();
    const host = spawn(process.execPath, ['-e', hostScript(root)], { stdio: 'inherit' });
    const pids = await sleepersIn(root);
    assert.deepEqual(pids.filter(isRunning), pids);
    host.kill(signal);
    await once(host, 'exit');
    await until(() => !pids.some(isRunning));
  });
}

test('the host’s death ends a command under `timeout`', LINUX, async () => {
  const root = scratch();
  const script = hostScript(root, `timeout 40 sh -c '${SLEEPERS}'; true`);
  const host = spawn(process.execPath, ['-e', script], { stdio: 'inherit' });
  const pids = await sleepersIn(root);
  host.kill('SIGKILL');
  await until(() => !pids.some(isRunning));
});

test('the host’s death ends every group that is left, after others have ended', async () => {
  const roots = [scratch(), scratch()];
  const script = `import(${JSON.stringify(PACKAGE)}).then(async ({ createSubprocessTool }) => {
    const run = (cwd, command) => createSubprocessTool({ cwd, sandbox: 'auto' }).execute({ command });
    await Promise.all(Array.from({ length: 20 }, () => run(${JSON.stringify(roots[0])}, 'sleep 0.1')));
    for (const root of ${JSON.stringify(roots)}) run(root, ${JSON.stringify(SLEEPERS)});
  })`;
  const host = spawn(process.execPath, ['-e', script], { stdio: 'inherit' });
  const pids = (await Promise.all(roots.map(sleepersIn))).flat();
  host.kill('SIGKILL');
  await until(() => !pids.some(isRunning));
});

test('the host’s death ends the group after its watchdog was killed', LINUX, async () => {
  const root = scratch();
  const script = `import(${JSON.stringify(PACKAGE)}).then(async ({ createSubprocessTool }) => {
    const tool = createSubprocessTool({ cwd: ${JSON.stringify(root)}, sandbox: 'auto' });
    process.on('message', (command) => tool.execute({ command }));
    process.send(await tool.execute({ command: 'true' }));
  })`;
  const host = spawn(process.execPath, ['-e', script], { stdio: [0, 1, 2, 'ipc'] });
  await once(host, 'message');
  const watchdog = watchdogOf(host.pid);
  process.kill(watchdog, 'SIGKILL');
  await until(() => !isRunning(watchdog));
  host.send(SLEEPERS);
  const pids = await sleepersIn(root);
  host.kill('SIGKILL');
  await until(() => !pids.some(isRunning));
});

test('a terminated worker’s command ends', async () => {
  const root = scratch();
  const worker = new Worker(hostScript(root), { eval: true });
  const pids = await sleepersIn(root);
  await worker.terminate();
  await until(() => !pids.some(isRunning));
});

test('colour codes go, and all other text stays', async () => {
  const { stdout } = await setUp().run(String.raw`printf '\033[35mdone\033[0m\ta\r\n\377'`);
  assert.equal(stdout, 'done\ta\r\n\ufffd');
});

test('long output keeps its head and tail, and the streams share the budget', async () => {
  const { run } = setUp({}, { maxOutputBytes: 1000 });
  const size = (text) => Buffer.byteLength(JSON.stringify(text)) - 2;
  const one = await run('seq 300000; echo oops >&2');
  assert.match(one.stdout, /^1\n2\n[\s\S]*\[… \d+ bytes left out …\][\s\S]*\n300000\n$/);
  assert.deepEqual([one.truncated, one.stderr], [true, 'oops\n']);
  const both = await run('seq 300000; seq 300000 >&2');
  for (const { stdout, stderr } of [one, both]) {
    assert.ok(size(stdout) + size(stderr) <= 1000 && size(stdout) + size(stderr) > 950);
  }
  assert.equal((await run('printf %01000d 0')).truncated, false);
});

test('secret variables are not inherited, and env adds its own', async () => {
  const host = { DEMO_API_KEY: 'canary-value', DB: 'pg://u:canary@h/d', PLAIN: 'visible' };
  const { run } = setUp({}, { env: { GIVEN_TOKEN: 'given-value', MODE: 'test' } });
  const { stdout } = await withEnv(host, () =>
    run('env; test $GIVEN_TOKEN = given-value && echo intact'),
  );
  assert.doesNotMatch(stdout, /DEMO_API_KEY|^DB=|canary|given-value/m);
  for (const line of ['PATH=', 'PLAIN=visible', 'MODE=test', 'GIVEN_TOKEN=[masked]', 'intact']) {
    assert.ok(stdout.includes(line), line);
  }
});

test('secrets of the host and of .env files are masked', async () => {
  const { run } = setUp(
    {
      '.env': 'PORT=3000\nAPI_KEY="root-canary"\n',
      'apps/web/.env.local': 'DATABASE_URL=postgres://app:deep-canary@db/app\n',
      '.env.example': 'API_KEY=your-key\n',
      '.env~': 'API_KEY=backup-canary\n',
      leak: 'host-canary backup-canary\n',
    },
    { sandbox: false },
  );
  const { stdout, stderr } = await withEnv({ GH_TOKEN: 'host-canary' }, () =>
    run('mv .env moved; cat moved apps/web/.env.local .env.example; cat leak >&2'),
  );
  assert.equal(stdout, 'PORT=3000\nAPI_KEY="[masked]"\nDATABASE_URL=[masked]\nAPI_KEY=your-key\n');
  assert.equal(stderr, '[masked] [masked]\n');
});

test('a secret is masked across writes, colour codes and the cut', async () => {
  const files = { '.env': 'API_KEY=QQQWWWZZZ' };
  const split = String.raw`printf QQQ; sleep 0.05; printf '\033[1mWWW\033[0mZZZ'`;
  assert.equal((await setUp(files).run(split)).stdout, '[masked]');
  for (let maxOutputBytes = 100; maxOutputBytes < 120; maxOutputBytes++) {
    const { stdout } = await setUp(files, { maxOutputBytes }).run('yes QQQWWWZZZ | head -9000');
    assert.match(stdout, /^\[masked\][^QWZ]*$/);
  }
});

test('empty args with a shell line run the line, unless it names a program', async () => {
  const { root, run } = setUp({ 'my tool': '#!/bin/sh\necho tool' });
  chmodSync(join(root, 'my tool'), 0o755);
  assert.equal((await run('echo hi there', { args: [] })).stdout, 'hi there\n');
  assert.equal((await run('/bin/echo a/b', { args: [] })).stdout, 'a/b\n');
  assert.equal((await run('./my tool', { args: [] })).stdout, 'tool\n');
});

test('a command under `timeout` is ended too', LINUX, async () => {
  const start = `timeout 40 sh -c 'trap "" TERM; echo $$ > ids; mv ids pids; exec sleep 40'`;
  const background = (redirect) => `${start} ${redirect} & until test -e pids; do :; done`;
  for (const [command, rest] of [
    [`${start} | tail -1`, { timeoutMs: 1000 }],
    [background('>/dev/null 2>&1')],
    ['sh', { args: ['script'] }],
  ]) {
    const { root, run } = setUp({ script: background('') });
    await run(command, rest);
    assert.deepEqual((await sleepersIn(root)).filter(isRunning), [], command);
  }
});

test('settings that are only about a secret are not masked', async () => {
  const text = 'strict localhost session /reset Password relaxed Authorization 1000000\n';
  const settings = `COOKIE_SAMESITE=strict JWT_ISSUER=localhost CACHE_KEY_PREFIX=session
    PASSWORD_RESET_ROUTE=/reset DB_PASSWORD=Password COOKIE_POLICY=relaxed
    AUTH_HEADER=Authorization DAILY_TOKENS=1000000`;
  const { run } = setUp({ '.env': settings.replace(/\s+/g, '\n'), text });
  assert.equal((await run('cat text')).stdout, text);
});

test('secrets in URLs, headers and lists are removed, and masked part by part', async () => {
  const host = {
    REPO: 'https://ghp_canary0123456789abcdef@example.test/a/b',
    UPSTREAM: 'Bearer canary-1',
    API_TOKENS: 'canary-2, canary-3',
    SMTPPASS: 'canary-0',
    MAPS_URL: 'https://example.test/?key=CANARY-4',
    BLOB_URL: 'https://example.test/?v=1&sig=CANARY-5',
    DATABASE_URL: 'postgres://u:p%40CANARY-6@h/d',
    QUEUE_URL: 'amqp://u:CANARY/7+=@h/d',
    CACHE_URL: 'redis://u:$CAN@RY/8@h/0',
    MYSQL: 'u:CANARY-9@tcp(h:3306)/d',
  };
  const parts = `ghp_canary0123456789abcdef canary-1 canary-2 canary-3 canary-0 CANARY-4 CANARY-5 p@CANARY-6 CANARY/7+= $CAN@RY/8 CANARY-9`;
  const { run } = setUp({ parts });
  await withEnv(host, async () => {
    assert.equal((await run(`printenv ${Object.keys(host).join(' ')}`)).stdout, '');
    assert.equal((await run('cat parts')).stdout, parts.replace(/\S+/g, '[masked]'));
  });
});
