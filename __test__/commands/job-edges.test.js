import assert from 'node:assert/strict';
import { test } from 'node:test';
import { codingToolkit } from 'toolbox-native';
import { scratch } from '../support/index.js';

/** Runs `work` with a new kit, and closes that. */
const withKit = (options, work) => async () => {
  const kit = codingToolkit({ root: scratch(), sandbox: 'auto', ...options });
  const run = (command, rest) => kit.tools.run_command.execute({ command, ...rest });
  const start = (command) => run(command, { background: true });
  const job = (operation, jobId, rest) => kit.tools.job.execute({ operation, jobId, ...rest });
  await work({ kit, run, start, job }).finally(kit.close);
};
const KEY = { env: { API_KEY: 'sk-QQQ1WWW2ZZZ3XXX4' } };

test(
  'an open line that ends as a secret begins says so, and is completed later',
  withKit(KEY, async ({ start, job }) => {
    const { jobId } = await start('read -r; printf "Waiting for changes"; read -r; echo; read -r');
    const open = await job('input', jobId, { text: '\n', waitFor: 'changes' });
    assert.deepEqual([open.found, open.output], [true, 'Waiting for change']);
    assert.match(open.note, /held back/);
    const ended = await job('input', jobId, { text: '\n', waitFor: '\n' });
    assert.deepEqual([ended.output, ended.note], ['s\n', undefined]);
  }),
);

test(
  'no byte shows of a secret that is written byte by byte',
  withKit(KEY, async ({ start, job }) => {
    const { jobId } = await start('while read -r; do printf %s "$REPLY"; printf . >&2; done');
    let shown = '';
    for (const byte of `key=${KEY.env.API_KEY} `)
      shown += (await job('input', jobId, { text: `${byte}\n`, waitFor: '.' })).output;
    assert.equal(shown.replaceAll('.', ''), 'key=[masked] ');
  }),
);

test(
  'no part shows of a secret that comes in pieces after a letter, across the other stream too',
  withKit(KEY, async ({ start, job }) => {
    const steps = ['printf "keysk"', 'printf -- -QQ; echo one >&2', 'echo Q1WWW2ZZZ3XXX4'];
    const { jobId } = await start(`read -r; ${steps.join('; read -r; ')}; read -r`);
    const outputs = [];
    for (const waitFor of ['key', 'one', '\n'])
      outputs.push((await job('input', jobId, { text: '\n', waitFor })).output);
    assert.deepEqual(outputs, ['key', 'one\n', '[masked]\n']);
  }),
);

test(
  'a wait finds a text whose start was shown, but not one that was shown whole',
  withKit({}, async ({ start, job }) => {
    const { jobId } = await start('read -r; printf "Server rea"; read -r; printf dy; read -r');
    await job('input', jobId, { text: '\n', waitFor: 'rea' });
    const wait = { waitFor: 'Server ready', timeoutMs: 5000 };
    assert.equal((await job('input', jobId, { text: '\n', ...wait })).found, true);
    assert.equal((await job('output', jobId, { ...wait, timeoutMs: 20 })).found, false);
  }),
);

test(
  'the page after a wait does not say that the text is missing',
  withKit({ maxOutputBytes: 500 }, async ({ kit, start, job }) => {
    const { jobId } = await start('read -r; printf "ready\\n%s" "$(seq 999)"; read -r');
    await job('input', jobId, { text: '\n', waitFor: '999' });
    const wait = { waitFor: 'ready', cursor: '0' };
    const { found, next } = await job('output', jobId, wait);
    assert.equal(found, true);
    const page = await job('output', jobId, { ...wait, ...next });
    assert.match(page.output, /^\d+\n/);
    assert.doesNotMatch(kit.tools.job.toText(page), /did not come|earlier output/);
  }),
);

test(
  'a command says that its log has lost its middle',
  withKit({}, async ({ kit, run }) => {
    const result = await run('yes "$(seq -s . 300)" | head -c 70000000');
    assert.match(result.note, /its middle/);
    assert.doesNotMatch(kit.tools.run_command.toText(result), /whole/);
  }),
);

test(
  'close ends a job that is still starting, and the kit can start another',
  withKit({}, async ({ kit, start }) => {
    for (let round = 0; round < 10; round++) {
      const starting = start('sleep 40');
      await kit.close();
      assert.equal((await starting).running, false);
    }
    assert.equal((await start('echo; sleep 40')).running, true);
  }),
);

test(
  'a query finds text once, on or near the edge between two pieces of a long line',
  withKit({}, async ({ run, job }) => {
    for (const before of [2 ** 20 - 3, 2 ** 20 - 100]) {
      const script = `console.log('x'.repeat(${before}) + 'NEEDLE' + 'y'.repeat(1000))`;
      const { jobId } = await run('node', { args: ['-e', script] });
      const { output } = await job('output', jobId, { query: 'needle' });
      assert.equal(output.match(/NEEDLE/g)?.length, 1);
    }
  }),
);
