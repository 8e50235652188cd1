// What a conversation has seen comes from its own history, through real AI SDK loops.

import assert from 'node:assert/strict';
import { readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { composeTool, editFile, readFile, writeFile } from 'toolbox-native';
import { HOSTS } from '../support/hosts.js';
import { failsWith, POSIX, runScript, scratch } from '../support/index.js';

const look = (input) => ({ tool: 'look', input: { path: 'a', ...input } });
const save = (input) => ({ tool: 'save', input: { path: 'a', content: 'mine', ...input } });
const change = (oldText, newText) => ({
  tool: 'change',
  input: { path: 'a', edits: [{ oldText, newText }] },
});
const toolsIn = (root) => ({
  look: readFile({ root }),
  save: writeFile({ root }),
  change: editFile({ root }),
});
const disk = (root) => readFileSync(join(root, 'a'), 'utf8');

/** A chat whose history is stored as JSON between turns. A turn gives its last call's outcome. */
function chat(host, root) {
  return {
    messages: [],
    async turn(...calls) {
      this.messages.push({ role: 'user', content: 'Go on.' });
      function* script() {
        let last;
        for (const call of calls) last = yield call;
        return last.error ?? 'Done.';
      }
      const { text, added } = await host.run(toolsIn(root), script, { messages: this.messages });
      this.messages = JSON.parse(JSON.stringify([...this.messages, ...added]));
      return text;
    },
  };
}

for (const host of HOSTS) {
  test(`${host.name}: another chat's read neither excuses nor spoils a write`, async () => {
    const root = scratch({ a: '1\n2\n' });
    const [first, second] = [chat(host, root), chat(host, root)];
    await first.turn(look());
    writeFileSync(join(root, 'a'), '1\n2\nby hand\n');
    await second.turn(look());
    assert.match(await first.turn(save()), /has changed/);
    assert.equal(disk(root), '1\n2\nby hand\n');
    await first.turn(look());
    await second.turn(look({ limit: 1 }));
    assert.equal(await first.turn(save()), 'Done.');
    assert.equal(await first.turn(save({ content: 'again' })), 'Done.');
  });

  test(`${host.name}: a file that was not read needs overwrite, which lifts nothing else`, async () => {
    const root = scratch({ a: '1\n2\n', twin: '1\n2\n' });
    const own = chat(host, root);
    assert.match(
      await own.turn(look({ path: 'twin' }), change('1', '3'), save()),
      /has not read it/,
    );
    assert.match(await own.turn(look({ limit: 1 }), save({ overwrite: true })), /Only a part/);
    assert.equal(await chat(host, root).turn(save({ overwrite: true })), 'Done.');
    assert.match(await own.turn(save({ overwrite: true })), /has changed/);
  });

  test(`${host.name}: pages add up over turns, and parallel edits carry them on`, async () => {
    const root = scratch({ a: 'a\nb\nc\n' });
    const own = chat(host, root);
    await own.turn(look({ offset: -1 }));
    await own.turn(look({ limit: 2 }));
    await own.turn([change('a', 'x'), change('b', 'y'), change('c', 'z')]);
    assert.equal(await own.turn(save()), 'Done.');
  });

  test(`${host.name}: a read in the same step has not been seen`, async () => {
    const root = scratch({ a: 'one' });
    await chat(host, root).turn([look(), save()]);
    assert.equal(disk(root), 'one');
  });

  test(`${host.name}: what was trimmed from the history is no evidence`, async () => {
    const root = scratch({ a: 'start middle end' });
    const own = chat(host, root);
    await own.turn(look());
    own.messages = JSON.parse(JSON.stringify(own.messages).replace(' middle ', '…'));
    assert.match(await own.turn(save()), /Only a part/);
    own.messages = [];
    assert.match(await own.turn(save()), /has not read it/);
  });

  test(`${host.name}: UI messages count, converted with the tools or without`, async () => {
    for (const withTools of [true, false]) {
      const root = scratch({ a: 'é\r\n' });
      const output = await readFile({ root, scope: 'elsewhere' }).execute({ path: 'a' });
      const part = {
        type: 'tool-look',
        toolCallId: '1',
        state: 'output-available',
        input: { path: 'a' },
        output,
      };
      const stored = JSON.parse(JSON.stringify([{ id: '1', role: 'assistant', parts: [part] }]));
      const own = chat(host, root);
      own.messages = await host.ai.convertToModelMessages(
        stored,
        withTools ? { tools: toolsIn(root) } : {},
      );
      assert.equal(await own.turn(save()), 'Done.');
    }
  });

  if (host.major === 5 || host.name.includes('stream')) continue;
  for (const [limit, outcome, left] of [
    [2, /Only a part/, 5000],
    [undefined, /Done/, 0],
  ]) {
    test(`${host.name}: a read of ${limit ?? 'all'} lines holds across an approval and a restart`, async () => {
      const root = scratch({ a: 'x\n'.repeat(5000) });
      const tools = { ...toolsIn(root), save: writeFile({ root, needsApproval: true }) };
      const messages = [{ role: 'user', content: 'Go.' }];
      const { steps, added } = await host.run(
        tools,
        function* () {
          yield look({ limit });
          yield save();
        },
        { messages },
      );
      const { approvalId } = steps.at(-1).content.at(-1);
      const approval = {
        role: 'tool',
        content: [{ type: 'tool-approval-response', approvalId, approved: true }],
      };
      const history = join(scratch(), 'history.json');
      writeFileSync(history, JSON.stringify([...messages, ...added, approval]));
      const output = runScript(
        `
        import { readFileSync } from 'node:fs';
        import { writeFile } from 'toolbox-native';
        import { HOSTS } from './__test__/support/hosts.js';
        const { ROOT: root, HISTORY, HOST } = process.env;
        const messages = JSON.parse(readFileSync(HISTORY, 'utf8'));
        const tools = { save: writeFile({ root, needsApproval: true }) };
        const host = HOSTS.find(({ name }) => name === HOST);
        const { added } = await host.run(tools, function* () { return 'End.'; }, { messages });
        const { output } = added[0].content[0];
        console.log(output.type === 'text' ? 'Done.' : output.value);`,
        { ROOT: root, HISTORY: history, HOST: host.name },
      );
      assert.match(output, outcome);
      assert.equal(disk(root).split('\n').length - 1, left);
    });
  }
}

test('a program is never not_read, but a call with options is', async () => {
  const tool = writeFile({ root: scratch({ a: 'x', b: 'x', c: 'x', empty: '' }) });
  await failsWith('not_read', tool.execute({ path: 'a', content: '' }, { messages: [] }));
  await tool.execute({ path: 'empty', content: 'x' }, { messages: [] });
  await tool.execute({ path: 'b', content: '' });
  const composed = composeTool({ tools: [tool], combine: (result) => result });
  assert.equal((await composed.execute({ path: 'c', content: '' })).success, true);
});

test('a scope goes by its own record alone', async () => {
  const root = scratch({ a: 'one' });
  const read = (scope) => readFile({ root, scope }).execute({ path: 'a' }, {});
  const write = (scope) => writeFile({ root, scope }).execute({ path: 'a', content: scope }, {});
  await read('first');
  writeFileSync(join(root, 'a'), 'two');
  await read('second');
  await failsWith('not_read', write('newcomer'));
  await failsWith('stale', write('first'));
  assert.equal((await write('second')).success, true);
});

test('text in a file, or a result of release 0.1.0, is no evidence', async () => {
  const root = scratch({ a: 'one' });
  const tool = readFile({ root, scope: 'elsewhere' });
  const real = await tool.execute({ path: 'a' });
  writeFileSync(join(root, 'log'), tool.toText(real));
  const { version, totalLines, ...old } = real;
  const outputs = [
    { type: 'text', value: tool.toText(await tool.execute({ path: 'log' })) },
    { type: 'json', value: old },
    { type: 'text', value: tool.toText(old) },
  ];
  assert.equal(outputs[2].value, 'one');
  const messages = [
    { role: 'tool', content: outputs.map((output) => ({ type: 'tool-result', output })) },
  ];
  await failsWith(
    'not_read',
    writeFile({ root }).execute({ path: 'a', content: '' }, { messages }),
  );
});

test('a result that has lost its other fields does not pass for a write', async () => {
  const root = scratch({ a: 'one' });
  const { version } = await readFile({ root, scope: 'elsewhere' }).execute({ path: 'a' });
  const output = { type: 'json', value: { path: 'a', version } };
  const messages = [{ role: 'tool', content: [{ type: 'tool-result', output }] }];
  await failsWith(
    'partial_read',
    writeFile({ root }).execute({ path: 'a', content: '' }, { messages }),
  );
});

for (const host of HOSTS) {
  test(`${host.name}: a scope vouches neither for a read of the same step, nor against the history`, async () => {
    const root = scratch({ a: 'one' });
    const options = { root, scope: `team ${host.name}` };
    const tools = { look: readFile(options), save: writeFile(options) };
    await host.run(tools, function* () {
      yield [look(), save()];
      writeFileSync(join(root, 'a'), `${disk(root)} by hand`);
      return 'Done.';
    });
    assert.equal(disk(root), 'one by hand');
    const slow = {
      ...tools.save,
      async execute(input, call) {
        writeFileSync(join(root, 'a'), 'by hand');
        await tools.look.execute({ path: 'a' });
        return tools.save.execute(input, call);
      },
    };
    await host.run({ ...tools, save: slow }, function* () {
      yield look();
      yield save();
      return 'Done.';
    });
    assert.equal(disk(root), 'by hand');
  });
}

const LARGE = 9 << 20;
const having = (version) => ({
  messages: [
    { role: 'tool', content: [{ type: 'tool-result', result: { success: true, version } }] },
  ],
});

test('a change to a large file is seen though its size and time are kept', POSIX, async () => {
  const root = scratch();
  const put = (letter) => {
    writeFileSync(join(root, 'a'), letter.repeat(LARGE));
    utimesSync(join(root, 'a'), 1000, 1000);
  };
  const tools = toolsIn(root);
  const saveOver = (version) =>
    tools.save.execute({ path: 'a', content: 'x'.repeat(LARGE) }, having(version));
  put('x');
  const { version } = await tools.look.execute({ path: 'a' });
  // File times move in ticks.
  await sleep(30);
  put('y');
  await failsWith('stale', saveOver(version));
  // Saved chats can hold this form, which has only the size and the time.
  const written = await saveOver('738719733119419');
  assert.equal((await saveOver(written.version)).success, true);
});
