import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import * as toolbox from 'toolbox-native';
import { z } from 'zod';
import { scriptedModel } from '../../examples/scripted-model.js';
import { HOSTS } from '../support/hosts.js';
import { failsWith, peers, scratch } from '../support/index.js';

process.env.MASTRA_TELEMETRY_DISABLED = '1';

const { deleteFile, neverThrow } = toolbox;
const ASK = [{ role: 'user', content: 'Delete a.' }];
const stored = (value) => JSON.parse(JSON.stringify(value));

function* remove() {
  return JSON.stringify(yield { tool: 'remove', input: { path: 'a' } });
}

// biome-ignore lint/correctness/useYield: a model that only answers
function* answer() {
  return 'Done.';
}

function setUp() {
  const root = scratch({ a: 'a', b: 'b' });
  return { root, isThere: (name = 'a') => existsSync(join(root, name)) };
}

/** The messages of a chat, once a person has answered the question that `added` ends with. */
function answered(added, approved = true) {
  const { approvalId } = added.at(-1).content.find(({ type }) => type === 'tool-approval-request');
  const content = [{ type: 'tool-approval-response', approvalId, approved }];
  return stored([...ASK, ...added, { role: 'tool', content }]);
}

const own = (root) => ({
  inputSchema: z.object({ path: z.string() }),
  execute: (input) => deleteFile({ root }).execute(input),
});
const inWrappers = (tool) =>
  toolbox.logged(
    toolbox.guarded(toolbox.rateLimited(neverThrow(tool), { maxCalls: 9, windowMs: 1000 }), {
      onBeforeCall() {},
    }),
    { logFn() {} },
  );

/** Each makes a tool that deletes in `root`, and needs approval. */
const TOOLS = {
  plain: (root) => deleteFile({ root, needsApproval: true }),
  'by a function': (root) => deleteFile({ root, needsApproval: async ({ path }) => path === 'a' }),
  'of a toolkit': (root) =>
    toolbox.codingToolkit({ root, sandbox: 'auto', needsApproval: 'writes' }).tools.delete_file,
  wrapped: (root) => inWrappers(TOOLS.plain(root)),
  'by a spread': (root) => ({ ...deleteFile({ root }), needsApproval: true }),
  composed: (root) => ({
    ...toolbox.composeTool({ tools: [deleteFile({ root })], combine: (result) => result }),
    needsApproval: () => true,
  }),
  'behind another execute': (root) => {
    const tool = TOOLS.plain(root);
    return { ...tool, execute: (input, call) => tool.execute({ ...input }, { ...call, more: 1 }) };
  },
  "of the user's own, wrapped": (root) => inWrappers({ ...own(root), needsApproval: true }),
};

for (const host of HOSTS) {
  describe(host.name, () => {
    const run = (tool, script, settings) =>
      host.run({ remove: tool }, script, { messages: ASK, ...settings });
    /** Settings under which this major does not ask. */
    const skipping = { 5: {}, 7: { toolApproval: () => undefined } }[host.major];

    for (const [name, make] of Object.entries(TOOLS)) {
      if (skipping) {
        test(`a tool ${name} is denied where nobody is asked`, async () => {
          const { root, isThere } = setUp();
          const { text } = await run(make(root), remove, skipping);
          assert.match(text, new RegExp(`needs a person's approval.*\`ai\` ${host.major}`));
          assert.ok(isThere());
        });
      }
      if (host.major === 5) continue;
      test(`a tool ${name} runs after a yes in stored messages, and not after a no`, async () => {
        const { root, isThere } = setUp();
        const { added } = await run(make(root), remove);
        await run(make(root), answer, { messages: answered(added, false) });
        assert.ok(isThere());
        await run(make(root), answer, { messages: answered(added) });
        assert.ok(!isThere());
      });
    }

    test('a function that says no is asked once, and a spread can lift the need', async () => {
      let asked = 0;
      for (const make of [
        (root) => deleteFile({ root, needsApproval: () => asked++ > 0 }),
        (root) => ({ ...TOOLS.plain(root), needsApproval: false }),
        (root) => inWrappers({ ...TOOLS.wrapped(root), needsApproval: undefined }),
      ]) {
        const { root, isThere } = setUp();
        await run(make(root), remove);
        assert.ok(!isThere());
      }
      assert.equal(asked, 1);
    });

    test('a tool that calls one that needs approval does not get round it', async () => {
      const { root, isThere } = setUp();
      const execute = (input, call) => TOOLS.plain(root).execute(input, call);
      assert.match((await run(inWrappers({ ...own(root), execute }), remove)).text, /"denied"/);
      assert.ok(isThere());
    });

    if (!skipping) return;

    test('a streaming command, and a result in a cache, are denied too', async () => {
      const { root, isThere } = setUp();
      const options = { root, needsApproval: true };
      const stream = toolbox.createSubprocessTool({ ...options, stream: true, sandbox: 'auto' });
      const list = toolbox.cached(toolbox.listFiles(options));
      await list.execute({});
      const errors = [];
      const onError = (_, error) => errors.push(error.code);
      const tools = { stream, list, logged: toolbox.logged(stream, { logFn() {}, onError }) };
      const input = { command: 'echo > made' };
      function* script() {
        const calls = [
          { tool: 'stream', input },
          { tool: 'logged', input },
          { tool: 'list', input: {} },
        ];
        for (const { error } of yield calls) assert.match(error, /approval/);
        return 'Done.';
      }
      assert.equal((await host.run(tools, script, skipping)).text, 'Done.');
      assert.deepEqual([errors, isThere('made')], [['denied'], false]);
    });

    test('a function that throws denies the call', async () => {
      const { root, isThere } = setUp();
      const tool = deleteFile({ root, needsApproval: () => assert.fail('hunter2') });
      assert.match((await run(tool, remove, skipping)).text, /`needsApproval` threw/);
      assert.ok(isThere());
    });

    if (host.major !== 7) return;

    // The SDK hands `execute` the same options for an automatic approval as for no opinion.
    test('an automatic approval works only on a tool that does not ask for a person', async () => {
      const { root, isThere } = setUp();
      const settings = { toolApproval: { remove: 'approved' } };
      assert.match((await run(TOOLS.plain(root), remove, settings)).text, /'user-approval'/);
      assert.ok(isThere());
      await run(deleteFile({ root }), remove, settings);
      assert.ok(!isThere());
    });

    test('an approval that toolApproval asked for serves its own call, once', async () => {
      const { root, isThere } = setUp();
      const toolApproval = ({ toolCall }) =>
        toolCall.input.path === 'a' ? 'user-approval' : undefined;
      const { added } = await run(TOOLS.plain(root), remove, { toolApproval });
      function* another() {
        return (yield { tool: 'remove', input: { path: 'b' } }).error;
      }
      const messages = answered(added);
      const { text } = await run(TOOLS.plain(root), another, { toolApproval, messages });
      assert.match(text, /approval/);
      assert.deepEqual([isThere('a'), isThere('b')], [false, true]);
    });
  });
}

test('an approval that has its result does not serve a later call with the same id', async () => {
  const { root, isThere } = setUp();
  const request = { type: 'tool-approval-request', approvalId: 'q', toolCallId: '1' };
  const yes = { type: 'tool-approval-response', approvalId: 'q', approved: true };
  const call = (toolCallId, ...content) =>
    TOOLS.plain(root).execute(
      { path: 'a' },
      {
        toolCallId,
        messages: [
          { role: 'assistant', content: [request] },
          { role: 'tool', content },
        ],
        abortSignal: undefined,
        experimental_context: undefined,
      },
    );
  await failsWith('denied', call('1', yes, { type: 'tool-result', toolCallId: '1' }));
  await failsWith('denied', call('1', { ...yes, approved: false }));
  await failsWith('denied', call('2', yes));
  await call('1', yes);
  assert.ok(!isThere());
});

test('a call from `ai` 5.0.0, whose options have no context, is denied', async () => {
  for (const make of [TOOLS.plain, TOOLS.composed]) {
    const { root, isThere } = setUp();
    const options = { toolCallId: '1', messages: ASK, abortSignal: undefined };
    await failsWith('denied', make(root).execute({ path: 'a' }, options), /`ai` 5/);
    assert.ok(isThere());
  }
});

test("a program's own call is never denied", async () => {
  const abortSignal = new AbortController().signal;
  for (const make of Object.values(TOOLS)) {
    for (const options of [
      undefined,
      { toolCallId: '1', messages: [], abortSignal, experimental_context: {} },
      { toolCallId: '1', messages: ASK, experimental_context: {} },
      { toolCallId: '1', messages: ASK, abortSignal, context: {} },
    ]) {
      const { root, isThere } = setUp();
      await make(root).execute({ path: 'a' }, options);
      assert.ok(!isThere());
    }
  }
});

test("true and 'writes' work on every toolkit", async () => {
  const kits = [
    (needsApproval) => toolbox.codingToolkit({ needsApproval, sandbox: 'auto' }),
    (needsApproval) => toolbox.fileToolkit({ needsApproval, prefix: 'my_' }),
    (needsApproval) => toolbox.httpToolkit({ needsApproval, methods: ['PUT'] }),
    (needsApproval) =>
      toolbox.sqlToolkit({ needsApproval, execute() {}, listTables() {}, describeTable() {} }),
  ];
  const asking = (kit) =>
    Object.keys(kit.tools).filter((name) => kit.tools[name].needsApproval === true);
  for (const kit of kits) {
    assert.deepEqual(asking(kit(true)), Object.keys(kit().tools));
    assert.deepEqual(asking(kit(false)), []);
    await failsWith('invalid_config', () => kit('reads'), /needsApproval/);
  }
  assert.deepEqual(
    kits.flatMap((kit) => asking(kit('writes'))).join(' '),
    'write_file edit_file apply_patch delete_file run_command job run_vitest my_file_write http_post http_request',
  );
});

const mastra = peers('hosts');

for (const name of ['plain', 'by a function', 'wrapped']) {
  test(`Mastra asks, and then a tool ${name} runs`, { skip: mastra.skip }, async () => {
    const [{ Agent }, { Mastra }, { InMemoryStore }] = await Promise.all(
      ['agent', 'mastra', 'storage'].map((part) => mastra.load(`@mastra/core/${part}`)),
    );
    const { root, isThere } = setUp();
    const [model, tools] = [scriptedModel(remove, 'v2'), { remove: TOOLS[name](root) }];
    const agent = new Agent({ id: 'a', name: 'A', instructions: 'Work.', model, tools });
    new Mastra({ agents: { agent }, storage: new InMemoryStore(), logger: false });
    const { runId, finishReason } = await agent.generate('Begin.');
    assert.deepEqual([finishReason, isThere()], ['suspended', true]);
    await agent.approveToolCallGenerate({ runId });
    assert.ok(!isThere());
  });
}

const deepagents = peers('deepagents');

test('@deepagents/agent asks, and then the tool runs', { skip: deepagents.skip }, async () => {
  const { agent, execute } = await deepagents.load('./agents.js');
  const { root, isThere } = setUp();
  async function turn(script, messages) {
    const [model, tools] = [scriptedModel(script), { remove: TOOLS.wrapped(root) }];
    const result = await execute(agent({ name: 'a', model, prompt: 'Work.', tools }), messages, {});
    const { readUIMessageStream } = HOSTS.find(({ major }) => major === 6).ai;
    let reply;
    for await (reply of readUIMessageStream({ stream: result.toUIMessageStream(), onError() {} }));
    return reply;
  }
  const ask = { id: '1', role: 'user', parts: [{ type: 'text', text: 'Delete a.' }] };
  const reply = stored(await turn(remove, [ask]));
  const part = reply.parts.find(({ state }) => state === 'approval-requested');
  assert.ok(isThere());
  Object.assign(part, {
    state: 'approval-responded',
    approval: { ...part.approval, approved: true },
  });
  await turn(answer, [ask, reply]);
  assert.ok(!isThere());
});
