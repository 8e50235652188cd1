import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import * as toolbox from 'toolbox-native';
import { z } from 'zod';
import { scriptedModel } from '../../examples/scripted-model.js';
import { HOSTS } from '../support/hosts.js';
import { allPages, failsWith, POSIX, peers, scratch } from '../support/index.js';
import { serve } from '../support/server.js';

const { cached, codingToolkit, composeTool, httpToolkit, listFiles, neverThrow } = toolbox;

const root = ({ context }) => context.root;
const as = (context) => ({ context });
const names = ({ files }) => files.map(({ name }) => name);
const twoUsers = () => [{ root: scratch({ a: 'one' }) }, { root: scratch({ b: 'two' }) }];
/** More than a tool keeps instances for. */
const MANY = 600;

for (const host of HOSTS) {
  test(`${host.name}: one toolkit works in each user's root`, async () => {
    const { tools } = codingToolkit({ root, sandbox: 'auto' });
    const users = twoUsers();
    const write = (context, index) =>
      host.run(
        tools,
        function* () {
          yield { tool: 'write_file', input: { path: 'new', content: `user ${index}` } };
          return names(yield { tool: 'list_files', input: {} }).join();
        },
        host.major === 7
          ? { toolsContext: { write_file: context, list_files: context } }
          : { experimental_context: context },
      );
    const runs = await Promise.all(users.map(write));
    assert.deepEqual(
      runs.map(({ text }) => text),
      ['a,new', 'b,new'],
    );
    assert.equal(readFileSync(join(users[1].root, 'new'), 'utf8'), 'user 1');
  });
}

test('cwd, a promise, an adapter and the executors of providers take a root by call', async () => {
  const [one, two] = twoUsers();
  assert.deepEqual(names(await listFiles({ cwd: root }).execute({}, as(one))), ['a']);
  const later = listFiles({ root: async (call) => root(call) });
  assert.deepEqual(names(await later.execute({}, as(two))), ['b']);
  const fs = { readFile: (path) => path, writeFile() {}, readdir: () => [] };
  const { file_read } = toolbox.fileToolkit({ fs, root }).tools;
  assert.equal((await file_read.execute({ path: 'x' }, as({ root: '/two' }))).content, '/two/x');
  const { anthropicTextEditor } = toolbox.providerExecutors({ root, sandbox: 'auto' });
  assert.match(await anthropicTextEditor({ command: 'view', path: 'b' }, as(two)), /two/);
});

test('a function that gives no good value fails the call, and says nothing of its own', async () => {
  const fail = () => {
    throw new Error('hunter2');
  };
  const never = [() => undefined, () => null, () => '', () => 7, () => [], async () => {}, fail];
  const notStrings = [() => ({ A: undefined }), () => ({ A: 1 }), () => new Headers({ a: 'b' })];
  const calls = [
    ...[...never, async () => fail()].map((root) => [listFiles({ root }), {}]),
    ...[...never, ...notStrings].flatMap((give) => [
      [toolbox.createSubprocessTool({ env: give, sandbox: false }), { command: 'exit 0' }],
      [toolbox.webFetch({ headers: give }), { url: 'http://127.0.0.1:1/' }],
    ]),
  ];
  for (const [tool, input] of calls) {
    const { message } = await failsWith('invalid_config', tool.execute(input, as({})), /`\w+`/);
    assert.doesNotMatch(message, /hunter2/);
  }
  await failsWith('invalid_config', listFiles({ root }).execute({}), /`root`/);
});

test('a wrong option fails when the tool is made', async () => {
  await failsWith('invalid_config', () => toolbox.webFetch({ root }), /root/);
  await failsWith('invalid_config', () => listFiles({ root, cwd: '.' }), /not both/);
  await failsWith('invalid_config', () => listFiles({ root, deny: 7 }), /deny/);
  await failsWith('invalid_config', () => listFiles({ deny: () => [] }), /deny/);
});

test('an abort ends the wait for a value', async () => {
  const controller = new AbortController();
  const tool = listFiles({ root: () => new Promise(() => {}) });
  const call = tool.execute({}, { abortSignal: controller.signal });
  controller.abort(new Error('left'));
  await assert.rejects(call, /left/);
});

test('an absolute pattern holds in the root that it lies in, for commands too', POSIX, async () => {
  const [one, two] = [1, 2].map(() => ({ root: scratch({ plan: 'quiet', '.env': 'A=1' }) }));
  const [deny, allow] = [[join(one.root, 'plan')], [join(two.root, '.env')]];
  const { read_file, run_command } = codingToolkit({ root, deny, allow }).tools;
  await failsWith('protected_path', read_file.execute({ path: 'plan' }, as(one)));
  await failsWith('protected_path', read_file.execute({ path: '.env' }, as(one)));
  assert.equal((await read_file.execute({ path: 'plan' }, as(two))).content, 'quiet');
  assert.equal((await read_file.execute({ path: '.env' }, as(two))).content, 'A=1');
  const cat = async (user, path) =>
    (await run_command.execute({ command: `cat ${path}` }, as(user))).stdout;
  assert.deepEqual([await cat(one, 'plan'), await cat(two, 'plan')], ['', 'quiet']);
  assert.equal(await cat(two, join(one.root, '.env')), '');
});

test('each user has their own variables, and the secret ones are masked', POSIX, async () => {
  const env = ({ context }) => ({ WHO: context.who, API_TOKEN: `${context.who}-Zq81xPw7LmN4` });
  const tool = toolbox.createSubprocessTool({ root: scratch(), env, sandbox: 'auto' });
  for (const who of ['one', 'two']) {
    const command = 'echo $WHO; printenv API_TOKEN | wc -c; printenv API_TOKEN';
    const { stdout } = await tool.execute({ command }, as({ who }));
    assert.match(stdout, new RegExp(`^${who}\\n *17\\n.`));
    assert.doesNotMatch(stdout, /Zq81/);
  }
});

test('a job outlasts many other users, stays in its root, and ends on close', POSIX, async () => {
  const kit = codingToolkit({ root, sandbox: 'auto' });
  const { run_command, job } = kit.tools;
  const [one, two] = twoUsers();
  const { jobId } = await run_command.execute({ command: 'sleep 600', background: true }, as(one));
  for (let user = 0; user < MANY; user++) {
    const gone = as({ root: join(two.root, `${user}`) });
    await failsWith('invalid_config', run_command.execute({ command: 'true' }, gone));
  }
  const look = (user) => job.execute({ operation: 'output', jobId }, as(user));
  assert.equal((await look(one)).running, true);
  await failsWith('not_found', look(two));
  await kit.close();
  await failsWith('not_found', look(one));
});

test('the pages of two diffs, and the searches of two roots, stay apart', async () => {
  const { git_diff, search_text } = codingToolkit({ root, maxOutputBytes: 2000 }).tools;
  const words = ['left', 'right'];
  const check = async (word) => {
    const user = as({ root: scratch({ file: `${word}\n`.repeat(2000) }) });
    execFileSync('git', ['init', '-q', user.context.root]);
    const pages = await allPages(git_diff, {}, user);
    assert.ok(pages.length > 2);
    const diff = pages.map((page) => page.diff).join('');
    assert.deepEqual(diff.match(/^\+(left|right)$/gm), Array(2000).fill(`+${word}`));
    for (const query of words) {
      const { matches } = await search_text.execute({ query }, user);
      assert.equal(matches.length > 0, query === word);
    }
  };
  await Promise.all(words.map(check));
});

test('headers go by call, need an allowlist, and are a part of the key of a cache', async () => {
  const seen = [];
  const { url } = await serve(({ headers: { authorization } }) => ({
    json: [seen.push(authorization), authorization],
  }));
  const headers = ({ context }) => ({ authorization: `Bearer ${context.who}` });
  const get = cached(httpToolkit({ allowlist: [url], headers }).tools.http_get, { key: () => 'x' });
  const bodies = [];
  for (const who of ['one', 'two', 'one']) {
    bodies.push((await get.execute({ url }, as({ who }))).body);
  }
  assert.deepEqual(seen, ['Bearer one', 'Bearer two']);
  assert.equal(bodies[2], bodies[0]);
  const open = httpToolkit({ headers }).tools.http_get;
  await failsWith('invalid_config', open.execute({ url }, as({ who: 'one' })), /allowlist/);
});

const everyone = { key: () => 'everyone' };
const composed = (part) => composeTool({ tools: [part], combine: (result) => result });
const CACHES = {
  alone: () => cached(listFiles({ root })),
  'with one key': () => cached(listFiles({ root }), everyone),
  twice: () => cached(cached(listFiles({ root }), everyone), everyone),
  'around wrappers': () =>
    cached(toolbox.guarded(neverThrow(listFiles({ root })), { onBeforeCall() {} }), everyone),
  'around a composed tool': () => cached(composed(listFiles({ root })), everyone),
  'inside a composed tool': () => composed(cached(listFiles({ root }), everyone)),
  'around a part that transforms its context': () => {
    const contextSchema = z.object({ root: z.string() }).transform(({ root }) => ({ home: root }));
    const part = listFiles({ contextSchema, root: ({ context }) => `${context.home}` });
    return cached(composed(part), everyone);
  },
  'around an execute that changes the context': () => {
    const tool = listFiles({ root: ({ context }) => `${context.home}` });
    const execute = (input, { context }) => tool.execute(input, as({ home: context.root }));
    return cached({ ...tool, execute }, everyone);
  },
};

for (const [name, make] of Object.entries(CACHES)) {
  test(`a cache ${name} shares within a root, and never between two`, async () => {
    const [tool, users] = [make(), twoUsers()];
    const listAll = () =>
      Promise.all(users.map(async (it) => names(await tool.execute({}, as(it)))));
    assert.deepEqual(await listAll(), [['a'], ['b']]);
    await toolbox.writeFile(users[0]).execute({ path: 'later', content: '' });
    assert.deepEqual(await listAll(), [['a'], ['b']]);
  });
}

test('a cached tool runs in the root that is in its key, though the context changes', async () => {
  const [one, two] = twoUsers();
  const store = { get: async () => undefined, set() {}, take: () => 0 };
  const tool = cached(composed(listFiles({ root })), { store });
  const context = { ...one };
  store.get = async () => void Object.assign(context, two);
  const abortSignal = new AbortController().signal;
  assert.deepEqual(names(await tool.execute({}, { context, abortSignal })), ['a']);
});

test('under a cache, a missing root is reported as the tool would', async () => {
  const tool = listFiles({ root });
  await failsWith('invalid_config', cached(tool).execute({}, as({})), /`root`/);
  assert.equal((await cached(neverThrow(tool)).execute({}, as({}))).code, 'invalid_config');
});

test('a cache tells callers apart by any option that a host adds', async () => {
  let runs = 0;
  const tool = cached({ execute: async (_, { user }) => [user, ++runs] });
  const results = [];
  for (const [index, user] of ['one', 'two', 'one'].entries()) {
    const perCall = { toolCallId: `${index}`, messages: [index], suspend() {} };
    results.push(...(await tool.execute({}, { ...perCall, user })));
  }
  assert.deepEqual(results, ['one', 1, 'two', 2, 'one', 1]);
});

const mastra = peers('hosts');

test("a cache keeps Mastra's users apart", { skip: mastra.skip }, async () => {
  process.env.MASTRA_TELEMETRY_DISABLED = '1';
  const { Agent } = await mastra.load('@mastra/core/agent');
  const { RequestContext } = await mastra.load('@mastra/core/request-context');
  const userOf = ({ requestContext }) => requestContext.get('user');
  const runs = [];
  const who = cached({
    description: 'Names the user.',
    inputSchema: z.object({}),
    execute: async (_, call) => runs[runs.push(userOf(call)) - 1],
  });
  const list = cached(listFiles({ root: userOf }));
  function* script() {
    yield { tool: 'who', input: {} };
    return `${yield { tool: 'who', input: {} }} ${yield { tool: 'list', input: {} }}`;
  }
  const homes = [scratch({ 'first.txt': '' }), scratch({ 'second.txt': '' })];
  for (const [index, home] of homes.entries()) {
    const [model, tools] = [scriptedModel(script, 'v2'), { who, list }];
    const agent = new Agent({ id: 'a', name: 'A', instructions: 'Work.', model, tools });
    const requestContext = new RequestContext([['user', home]]);
    const { text } = await agent.generate('Begin.', { requestContext });
    assert.ok(text.startsWith(home) && text.includes(['first.txt', 'second.txt'][index]), text);
  }
  assert.deepEqual(runs, homes);
});
