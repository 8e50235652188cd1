// The shell, time limits, masking, and a result as the model reads it.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { createSubprocessTool } from 'toolbox-native';
import { failsWith, scratch } from '../support/index.js';
import { withEnv } from '../support/process.js';

const PACKAGE = new URL('../../index.js', import.meta.url).href;

function setUp(files, options) {
  const root = scratch(files);
  const tool = createSubprocessTool({ cwd: root, sandbox: 'auto', ...options });
  const run = (command, rest) => tool.execute({ command, ...rest });
  return { root, tool, run, text: async (...args) => tool.toText(await run(...args)) };
}

test('the shell is bash, and reads no start-up file', async () => {
  const { root, run } = setUp({ '.venv/bin/activate': 'MODE=on', '.bashrc': 'echo read' });
  const line =
    'mkdir -p src/{a,b}; ls src; false &> log && echo passed; source .venv/bin/activate; echo $MODE';
  const overSsh = { HOME: root, SSH_CLIENT: '127.0.0.1 1 22', SHLVL: '0' };
  assert.equal((await withEnv(overSsh, () => run(line))).stdout, 'a\nb\non\n');
});

test('the model may ask for ten minutes, or for what the user set', async () => {
  const { run } = setUp();
  assert.equal((await run('true', { timeoutMs: 600_000 })).note, undefined);
  assert.match((await run('true', { timeoutMs: 600_001 })).note, /cut to 600000/);
  const cut = await setUp({}, { timeoutMs: 200 }).text('sleep 40', { timeoutMs: 9000 });
  assert.match(cut, /^\[Timed out after \d+ ms. timeoutMs was cut to 200/);
  const generous = setUp({}, { timeoutMs: 900_000 });
  assert.equal((await generous.run('true', { timeoutMs: 800_000 })).note, undefined);
});

test('other products’ field names work, unless their meaning is unclear', async () => {
  const { root, tool } = setUp({ 'sub/': '' });
  const input = { cmd: 'pwd', workdir: 'sub', timeout: 700_000, description: 'Where am I' };
  const { stdout, note } = await tool.execute(input);
  assert.deepEqual([stdout, /cut/.test(note)], [`${root}/sub\n`, true]);
  await failsWith('invalid_input', tool.execute({ command: 'pwd', timeout: 30 }), /timeout/);
  await failsWith('invalid_input', tool.execute({ command: 'pwd', cmd: 'ls' }), /cmd/);
});

test('the text has the output, and only what else is news', async () => {
  const { text, tool } = setUp();
  assert.equal(await text('echo hi'), 'hi\n');
  assert.equal(await text('true'), '[OK]');
  assert.equal(await text('echo a; printf b >&2; exit 2'), 'a\n[stderr]\nb\n[Exit code 2]');
  assert.equal(await text('kill -KILL $$'), '[Ended by SIGKILL]');
  assert.match(await text('sleep 9 & echo started'), /^started\n\n\[.*ended.*background: true/);
  const stored = { exitCode: 0, stdout: '1%\r2%\r3%\n', stderr: '', truncated: true };
  assert.equal(tool.toText(stored), '3%\n\n[Truncated]');
});

test('a redrawn line keeps its last frame, and long repeats fold', async () => {
  const { run, text } = setUp();
  const bar = await run(String.raw`for n in $(seq 3000); do printf "\033[2Kat $n of 3000\r"; done`);
  assert.deepEqual([bar.stdout, bar.note], ['at 3000 of 3000', '2999 redrawn frames left out.']);
  const repeats = await text('yes retrying | head -500; echo end');
  assert.equal(repeats, 'retrying\n[… that line 499 more times]\nend\n');
  const pairs = await text(String.raw`yes $'at a\nat b' | head -200`);
  assert.equal(pairs, 'at a\nat b\n[… those 2 lines 99 more times]\n');
  assert.equal(await text('yes "}" | head -12'), '}\n'.repeat(12));
});

const WORDS = `SORT_KEY=created_at
DATABASE_URL=postgres://shop:shop_dev@db/shop_dev
BROKER_PASSWORD=rabbitmq
OPENAI_API_KEY=your-api-key
TLS_KEY=./certs/server.key
QUEUE_URL=amqp://app:my-shop@mq/my-shop
`;

test('an ordinary word is masked only where it stands as a credential', async () => {
  const code = `const SORT_KEY = 'created_at'; row.created_at; connect({ database: 'shop_dev' });
    image: rabbitmq, name: my-shop, key: 'your-api-key', read('./certs/server.key')\n`;
  const logins = `BROKER_PASSWORD=rabbitmq {"password": "shop_dev"} pg://u:shop_dev@h/shop_dev`;
  const { run } = setUp({ '.env': WORDS, code, logins, 'shop_dev/': '' }, { sandbox: false });
  const plain = await withEnv({ BROKER_PASSWORD: 'rabbitmq' }, () => run('ls; cat code'));
  assert.deepEqual([plain.stdout, plain.note], [`code\nlogins\nshop_dev\n${code}`, undefined]);
  const { stdout, note } = await run('cat logins');
  const masked = 'BROKER_PASSWORD=[masked] {"password": "[masked]"} pg://u:[masked]@h/shop_dev';
  assert.equal(stdout, masked);
  assert.match(note, /\[masked\] hides a secret/);
  assert.doesNotMatch((await run('cat .env')).stdout, /shop|rabbitmq|your/);
  assert.equal((await run('echo "[masked]"')).note, undefined);
});

test('a plain word in the host’s variables is masked only as a credential', async () => {
  const files = { text: 'import widgets\nDB_PASSWORD=widgets\n' };
  const { run } = setUp(files, { env: { GIVEN_TOKEN: 'swordfish' } });
  const line = 'cat text; echo $GIVEN_TOKEN';
  const { stdout } = await withEnv({ DB_PASSWORD: 'widgets' }, () => run(line));
  assert.equal(stdout, 'import widgets\nDB_PASSWORD=[masked]\n[masked]\n');
});

test('an .env file is found in a hidden folder, and behind 10,000 others', async () => {
  const { root, run } = setUp({ 'a/.b/c/.env': 'API_KEY=far-canary3' }, { sandbox: false });
  for (let number = 0; number < 10_001; number++) mkdirSync(join(root, `${number}`));
  assert.equal((await run('cut -d= -f2 a/.b/c/.env')).stdout, '[masked]\n');
});

test('an unconfined command is masked from .env files at any depth, old or new', async () => {
  const { root, run } = setUp({ 'a/b/c/d/e/.env': 'API_KEY=deep-canary1' }, { sandbox: false });
  mkdirSync(join(root, 'old'));
  utimesSync(join(root, 'old'), 1, 1);
  assert.equal((await run('cut -d= -f2 a/b/c/d/e/.env')).stdout, '[masked]\n');
  const line = 'echo API_KEY=new-canary2 > old/.env; cut -d= -f2 old/.env';
  assert.equal((await run(line)).stdout, '[masked]\n');
});

test('output that cannot be masked is not shown', async () => {
  const { root, run } = setUp({ 'app/.env': 'API_KEY=canary12\n' }, { sandbox: false });
  truncateSync(join(root, 'app/.env'), 17 << 20);
  await failsWith('too_large', run('head -1 app/.env'), /ran, but.*mask its secrets/);
});

test('2,000 commands at once queue for 256 descriptors, and stay masked', () => {
  const root = scratch({ '.env': 'API_KEY=canary12', leak: 'canary12' });
  const script = join(scratch(), 'burst.mjs');
  writeFileSync(
    script,
    `const { createSubprocessTool } = await import(${JSON.stringify(PACKAGE)});
    const options = { cwd: ${JSON.stringify(root)}, sandbox: 'auto', timeoutMs: 600_000 };
    const tool = createSubprocessTool(options);
    const calls = Array.from({ length: 2000 }, () => tool.execute({ command: 'cat leak' }));
    console.log(...new Set((await Promise.all(calls)).map((result) => result.stdout)));`,
  );
  const args = ['-c', 'ulimit -n 256 && exec "$@"', 'sh', process.execPath, script];
  assert.equal(execFileSync('sh', args).toString(), '[masked]\n');
});
