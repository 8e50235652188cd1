// The real provider packages, with a `fetch` that plays the provider's part.

import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import * as toolbox from 'toolbox-native';
import { HOSTS } from '../support/hosts.js';
import { failsWith, POSIX, peers, scratch } from '../support/index.js';

const { skip, load } = peers('providers');
const options = { skip: skip || POSIX.skip };

/** Answers each request with the next of `steps`, and keeps the requests. */
function stub(steps, reply) {
  const requests = [];
  const fetch = async (_url, { body }) => {
    const step = steps[requests.length];
    requests.push(JSON.parse(body));
    return Response.json(reply(step, `id_${requests.length}`));
  };
  return { requests, settings: { apiKey: 'test', baseURL: 'http://127.0.0.1:1', fetch } };
}

const claude = (step, id) => ({
  type: 'message',
  id,
  content: [step ? { type: 'tool_use', id, ...step } : { type: 'text', text: 'Done.' }],
  stop_reason: step ? 'tool_use' : 'end_turn',
  usage: { input_tokens: 1, output_tokens: 1 },
});

const gpt = (step, id) => ({
  id,
  created_at: 1,
  model: 'gpt-5.1',
  output: step ? [{ id, call_id: `call_${id}`, status: 'completed', ...step }] : [],
  usage: { input_tokens: 1, output_tokens: 1 },
});

for (const { name, major, ai } of HOSTS.filter((host) => host.name.endsWith('generateText'))) {
  const run = (model, tools, settings) =>
    ai.generateText({ model, tools, prompt: 'Go.', stopWhen: ai.stepCountIs(20), ...settings });

  test(`${name} runs Anthropic's own tools behind the policy`, options, async () => {
    const root = scratch({ 'a.txt': 'one\ntwo\n', 'b.txt': 'unread', '.env': 'KEY=canary' });
    const editor = (command, path, rest) => ({
      name: 'str_replace_based_edit_tool',
      input: { command, path, ...rest },
    });
    const { requests, settings } = stub(
      [
        editor('view', root),
        editor('view', 'a.txt'),
        editor('str_replace', 'a.txt', { old_str: 'one', new_str: '1' }),
        editor('insert', 'a.txt', {
          insert_line: 1,
          [major === 5 ? 'new_str' : 'insert_text']: 'mid\n',
        }),
        { name: 'bash', input: { command: 'cat a.txt' } },
        editor('create', 'a.txt', { file_text: 'last' }),
        editor('create', 'b.txt', { file_text: '' }),
        editor('view', '.env'),
      ],
      claude,
    );
    const anthropic = (await load(`anthropic${major}`)).createAnthropic(settings);
    const { anthropicBash, anthropicTextEditor } = toolbox.providerExecutors({
      root,
      sandbox: 'auto',
    });
    await run(anthropic('claude-sonnet-4-5'), {
      bash: anthropic.tools.bash_20250124({ execute: anthropicBash }),
      str_replace_based_edit_tool: anthropic.tools.textEditor_20250728({
        execute: anthropicTextEditor,
      }),
    });
    const seen = requests.slice(1).map(({ messages }) => messages.at(-1).content[0].content);
    const expected = [
      /a\.txt/,
      /^1\tone\n2\ttwo\n\n\[version/,
      /line 1/,
      /modified/,
      /^1\nmid\ntwo/,
      /^Wrote/,
      /has not read/,
      /protected/,
    ];
    assert.equal(seen.length, expected.length);
    for (const [index, pattern] of expected.entries()) assert.match(seen[index], pattern);
    assert.equal(readFileSync(join(root, 'a.txt'), 'utf8'), 'last');
  });

  if (major === 5) continue;
  test(`${name} runs OpenAI's own tools behind the policy`, options, async () => {
    const root = scratch({ old: '' });
    const patch = (type, path, diff) => ({
      type: 'apply_patch_call',
      operation: { type, path, diff },
    });
    const { requests, settings } = stub(
      [
        patch('create_file', 'a', '+one\n'),
        patch('update_file', 'a', '@@\n-one\n+two\n'),
        patch('create_file', 'a', '+three\n'),
        patch('delete_file', 'old'),
        patch('update_file', 'a', '-three\n+four\n*** Delete File: a'),
        patch('create_file', '../b', '+x'),
        { type: 'shell_call', action: { commands: ['cat a', 'echo no >&2; exit 3'] } },
      ],
      gpt,
    );
    const openai = (await load(`openai${major}`)).createOpenAI(settings);
    const { openaiApplyPatch, openaiShell } = toolbox.providerExecutors({ root, sandbox: 'auto' });
    await run(openai('gpt-5.1'), {
      apply_patch: openai.tools.applyPatch({ execute: openaiApplyPatch }),
      shell: openai.tools.shell({ execute: openaiShell }),
    });
    const seen = requests.slice(1).map(({ input }) => input.at(-1));
    assert.equal(
      seen
        .slice(0, 6)
        .map(({ status }) => status)
        .join(),
      'completed,completed,completed,completed,failed,failed',
    );
    assert.deepEqual(seen[6].output, [
      { stdout: 'three\n', stderr: '', outcome: { type: 'exit', exit_code: 0 } },
      { stdout: '', stderr: 'no\n', outcome: { type: 'exit', exit_code: 3 } },
    ]);
    assert.ok(!existsSync(join(root, 'old')));
  });

  if (major === 7) {
    test(
      `${name} does not run a provider's tool that it should have asked for`,
      options,
      async () => {
        const root = scratch({ a: '' });
        const { requests, settings } = stub([{ name: 'bash', input: { command: 'rm a' } }], claude);
        const anthropic = (await load('anthropic7')).createAnthropic(settings);
        const execute = toolbox.providerExecutors({ root, sandbox: 'auto' }).anthropicBash;
        const tools = { bash: anthropic.tools.bash_20250124({ execute, needsApproval: true }) };
        await run(anthropic('claude-sonnet-4-5'), tools, { toolApproval: () => undefined });
        assert.match(requests[1].messages.at(-1).content[0].content, /approval/);
        assert.ok(existsSync(join(root, 'a')));
      },
    );
  }

  if (major !== 6) continue;
  test('Bedrock is sent no `strict` key', { skip }, async () => {
    const output = { message: { role: 'assistant', content: [{ text: 'Done.' }] } };
    const usage = { inputTokens: 1, outputTokens: 1, totalTokens: 2 };
    const { requests, settings } = stub([], () => ({ output, stopReason: 'end_turn', usage }));
    const bedrock = (await load('bedrock6')).createAmazonBedrock({
      ...settings,
      region: 'us-east-1',
    });
    await run(bedrock('anthropic.claude-sonnet-4-20250514-v1:0'), { read_file: toolbox.readFile });
    assert.match(JSON.stringify(requests), /read_file/);
    assert.doesNotMatch(JSON.stringify(requests), /strict/);
  });
}

test('the executors keep readOnly, and refuse an approval that nobody would see', async () => {
  const { anthropicBash } = toolbox.providerExecutors({ readOnly: true });
  await failsWith('denied', anthropicBash({ command: 'true' }));
  await failsWith('invalid_config', () => toolbox.providerExecutors({ needsApproval: {} }));
});

test('a view numbers its lines rightly, or refuses the range', async () => {
  const { anthropicTextEditor } = toolbox.providerExecutors({ root: scratch({ a: 'a\nb\nc\n' }) });
  const view = (view_range) => anthropicTextEditor({ command: 'view', path: 'a', view_range });
  assert.match(await view([0, 2]), /^1\ta\n2\tb\n\n/);
  assert.match(await view([3, -1]), /^3\tc\n\n/);
  await failsWith('invalid_input', view([-2, -1]), /view_range/);
  await failsWith('invalid_input', view([3, 2]), /view_range/);
});

test('an operation changes only the file that it names', async () => {
  const root = scratch({ a: '' });
  const { openaiApplyPatch } = toolbox.providerExecutors({ root });
  const statusOf = async (operation) => (await openaiApplyPatch({ operation })).status;
  assert.equal(await statusOf({ type: 'create_file', diff: '+a' }), 'failed');
  assert.equal(await statusOf({ type: 'delete_file', path: 'a ' }), 'failed');
  assert.deepEqual(readdirSync(root), ['a']);
  assert.equal(await statusOf({ type: 'delete_file', path: 'a', diff: null }), 'completed');
});

test('a cut result gives advice that these tools can follow', POSIX, async () => {
  const many = Array.from({ length: 50 }, (_, index) => [`file${index}`, 'x'.repeat(900)]);
  const { anthropicBash, anthropicTextEditor, openaiShell } = toolbox.providerExecutors({
    root: scratch(Object.fromEntries(many)),
    maxOutputBytes: 400,
    sandbox: 'auto',
  });
  const command = 'seq 5000; echo "FAIL: middle"; seq 5000; sleep 60 &';
  const { output } = await openaiShell({ action: { commands: [command], maxOutputLength: -1 } });
  assert.match(output[0].stdout, /\n5000\n$/);
  for (const text of [await anthropicBash({ command }), output[0].stderr]) {
    assert.match(text, /FAIL: middle.*were ended.*output to a file/s);
    assert.doesNotMatch(text, /job|background: true/);
  }
  const view = (path) => anthropicTextEditor({ command: 'view', path });
  assert.match(await view('file0'), /For more, use a command\]$/);
  assert.match(await view('.'), /For more, view a folder in it\]$/);
});
