// Runs the examples in the docs of 0.1.0. `hosts/others.test.js` runs those for other frameworks.

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { afterEach, test } from 'node:test';
import * as ai from 'ai';
import { transformSync } from 'esbuild';
import * as toolbox from 'toolbox-native';
import { scriptedModel } from '../../examples/scripted-model.js';
import { docBlocks, RELEASED_EXAMPLES } from '../support/docs.js';
import { failsWith, needs, scratch } from '../support/index.js';
import { fakeLinear } from '../support/linear.js';
import { SANDBOX } from '../support/process.js';
import { CLIENTS, REDIS_PEERS } from '../support/redis.js';
import { serve } from '../support/server.js';
import { duckPage } from '../support/services.js';

const AsyncFunction = (async () => {}).constructor;
const START = process.cwd();
afterEach(() => process.chdir(START));

/**
 * Runs an example in a new folder with these `files`, and gives its top-level variables.
 * `given` holds what it declares or takes from the runtime, and `imports` replaces exports with
 * ones that stay on this machine. `literals` replaces its addresses and absolute paths.
 */
async function run(heading, { files, given = {}, imports, literals = {} } = {}) {
  let [source] = docBlocks(RELEASED_EXAMPLES, heading);
  for (const [from, to] of Object.entries(literals)) {
    assert.ok(source.includes(from), from);
    source = source.replace(from, () => JSON.stringify(to));
  }
  const { code } = transformSync(source, { loader: 'ts' });
  const declared = [...code.matchAll(/^(?:export )?(?:const|let|async function) (\w+|\{.*?\})/gm)];
  const names = declared.flatMap(([, name]) => name.match(/\w+/g));
  const body = code
    .replace(/^import (\{[^}]*\}) from (".*");$/gm, 'const $1 = modules[$2];')
    .replace(/^export /gm, '');
  const modules = { ai: { ...ai, ...imports }, 'toolbox-native': { ...toolbox, ...imports } };
  const scope = { modules, ...given };
  process.chdir(scratch(files));
  const example = new AsyncFunction(...Object.keys(scope), `${body}\nreturn { ${names} };`);
  return example(...Object.values(scope));
}

/** A model that makes these calls in turn, and answers with what it read. */
function calling(...calls) {
  return scriptedModel(function* () {
    const results = [];
    for (const [tool, input] of calls) results.push(yield { tool, input });
    return JSON.stringify(results);
  });
}

function recorder() {
  const lines = [];
  return { lines, console: { log: (...values) => lines.push(values) } };
}

const read = (path) => readFileSync(path, 'utf8');
const REPAIR = [
  ['read_file', { path: 'a.txt' }],
  ['edit_file', { path: 'a.txt', edits: [{ oldText: 'fails', newText: 'works' }] }],
  ['run_command', { command: 'cp a.txt b.txt' }],
];

test('the agent of the README', SANDBOX, async () => {
  const model = calling(...REPAIR);
  const files = { 'my-project/a.txt': 'It fails.' };
  const generateText = (settings) => ai.generateText({ ...settings, model });
  await run('The agent', { files, imports: { generateText } });
  assert.equal(read('my-project/b.txt'), 'It works.');
});

test('the coding toolkit, which asks before a delete', SANDBOX, async () => {
  const model = calling(...REPAIR, ['delete_file', { path: 'b.txt' }]);
  await run('The coding toolkit', { files: { 'project/a.txt': 'It fails.' }, given: { model } });
  assert.equal(read('project/b.txt'), 'It works.');
});

test('commands', SANDBOX, async () => {
  const scripts = { build: 'echo built', test: 'echo $NODE_ENV' };
  const files = { 'project/package.json': JSON.stringify({ scripts }) };
  const { line, program } = await run('Commands', { files, given: recorder() });
  assert.equal(line.exitCode, 0, line.stderr);
  assert.match(line.stdout, /^built$.*^test$/ms);
  assert.match(program.stderr, /not a git repository/);
});

test('the file tools', async () => {
  const root = scratch({ 'customers/a': 'MODE', '.env.test': 'MODE=test' });
  const { tools } = await run('Files', { literals: { "'/srv/project'": root } });
  await tools.write.execute({ path: 'a.txt', content: 'one' });
  await tools.edit.execute({ path: 'a.txt', edits: [{ oldText: 'one', newText: 'two' }] });
  assert.equal((await tools.read.execute({ path: 'a.txt' })).content, 'two');
  const paths = (entries) => entries.map(({ path }) => path);
  assert.deepEqual(paths((await tools.list.execute({})).files), ['.env.test', 'a.txt']);
  assert.deepEqual(paths((await tools.search.execute({ query: 'MODE' })).matches), ['.env.test']);
});

test('the factories, keyed by name', async () => {
  const { tools } = await run('Migrating', { files: { a: 'text' } });
  assert.deepEqual(Object.keys(tools), ['read_file', 'list_files']);
  assert.equal((await tools.read_file.execute({ path: 'a' })).content, 'text');
});

test('a Next.js route', async () => {
  const model = calling(['read_file', { path: 'a.txt' }]);
  const files = { 'content/a.txt': 'It works.' };
  const { POST } = await run('Next.js', { files, given: { model } });
  const response = await POST({ text: async () => 'Read a.txt.' });
  assert.match((await response.json()).text, /It works\./);
});

test('the pages of a long file', async () => {
  const [log, pages] = ['A line of the log.\n'.repeat(9000), []];
  const process = { stdout: { write: (text) => pages.push(text) } };
  await run('Long results', { files: { 'server.log': log }, given: { process } });
  assert.ok(pages.length > 1);
  assert.equal(pages.join(''), log);
});

test('notes under a scope', async () => {
  const { notes } = await run('Conversations');
  const chat = (chatId) => ({ experimental_context: { chatId }, messages: [] });
  await notes.execute({ operation: 'write', key: 'k', value: 'v' }, chat(1));
  assert.equal((await notes.execute({ operation: 'read', key: 'k' }, chat(1))).value, 'v');
  await failsWith('not_found', notes.execute({ operation: 'read', key: 'k' }, chat(2)));
});

test('virtual files', async () => {
  const { kit, files } = await run('Virtual files');
  await kit.tools.file_write.execute({ path: 'a', content: 'text' });
  assert.deepEqual([...files], [['/notes/a', 'text']]);
  assert.equal((await kit.tools.file_read.execute({ path: 'a' })).content, 'text');
});

test('combined toolkits, of which one asks before a write', async () => {
  const post = { path: 'post.md', content: 'text' };
  const model = calling(['draft_file_write', post], ['site_file_write', post]);
  await run('Combining', { files: { 'drafts/': '', 'site/': '' }, given: { model } });
  assert.equal(read('drafts/post.md'), 'text');
  assert.ok(!existsSync('site/post.md'));
});

test("a toolkit of one's own", async () => {
  const { tools, promptFragment } = await run('Your own toolkit');
  assert.deepEqual(Object.keys(tools), ['scratchpad', 'user_story_formatter']);
  assert.match(promptFragment, /Note each request/);
});

test('SQL over a driver', async () => {
  const rows = [{ table_name: 'orders' }];
  const { kit } = await run('SQL', { given: { pool: { query: async () => ({ rows }) } } });
  assert.deepEqual((await kit.tools.sql_list_tables.execute({})).tables, ['orders']);
  assert.deepEqual((await kit.tools.sql_query.execute({ query: 'SELECT 1' })).rows, rows);
});

test('the container tool, which asks before a change', async () => {
  const { container } = (await run('Docker')).tools;
  const asks = (operation) => container.needsApproval({ operation, containerId: 'db' }, {});
  assert.deepEqual([await asks('stop'), await asks('logs')], [true, false]);
});

test('the options of the services', async () => {
  const { tools } = await run('Services');
  const names = Object.values(tools).map(({ name }) => name);
  assert.deepEqual(names, ['web_search', 'weather', 'wikipedia_search']);
});

test('Linear', async () => {
  const { options, sent } = await fakeLinear();
  const linearIssueUpdate = toolbox.linearIssueUpdate(options);
  const imports = { linearIssueCreate: toolbox.linearIssueCreate(options), linearIssueUpdate };
  const { issue } = await run('Linear', { imports, literals: { "'In Progress'": 'Done' } });
  assert.equal(issue.title, 'The cart forgets its coupon');
  assert.equal(sent('issueUpdate').length, 1);
});

/** Settings for `run` under which `webFetch` gets this page in place of `address`. */
async function fetching(address, html) {
  const { url } = await serve({ headers: { 'content-type': 'text/html' }, body: html });
  const imports = { webFetch: toolbox.webFetch({ allowlist: [url] }) };
  return { imports, literals: { [`'${address}'`]: url } };
}

test('a web page, and an HTTP toolkit', async () => {
  const settings = await fetching('https://example.com/', '<title>Tides</title><p>High at six.');
  const given = { ...recorder(), token: 'token' };
  const { page, tools } = await run('Web pages', { ...settings, given });
  assert.equal(page.title, 'Tides');
  assert.match(page.content, /High at six\./);
  assert.deepEqual(Object.keys(tools), ['web_fetch', 'http_get', 'http_post']);
});

test('the parts of a long page', async () => {
  const html = `<article>${'<p>The tide is high at six, and low at noon.</p>'.repeat(3000)}<p>The end.`;
  const { part } = await run('Long pages', await fetching('https://example.com/manual', html));
  assert.match(part.content, /The end\.\s*$/);
});

/** `ddgSearch` over a server with one result. */
async function duck() {
  const { url, requests } = await serve(duckPage(['https://a.test/']));
  return { requests, imports: { ddgSearch: toolbox.ddgSearch({ baseUrl: url }) } };
}

const ONE_RESULT = { query: 'tides', maxResults: 1 };

test('nested wrappers', async () => {
  const [{ requests, imports }, given] = [await duck(), recorder()];
  const { search } = await run('Wrappers', { imports, given });
  assert.deepEqual(await search.execute(ONE_RESULT), await search.execute(ONE_RESULT));
  assert.deepEqual(given.lines, Array(2).fill(['tides', 1]));
  assert.equal(requests.length, 1);
});

test('a guarded tool', async () => {
  const { options } = await fakeLinear();
  const imports = { linearIssueDelete: toolbox.linearIssueDelete(options) };
  const { deleteIssue } = await run('guarded', { imports });
  const as = (role) => deleteIssue.execute({ id: 'ENG-1' }, { experimental_context: { role } });
  await failsWith('denied', as('guest'));
  assert.equal((await as('admin')).success, true);
});

test('a composed tool', async () => {
  const json = { query: { search: [{ title: 'Tide' }] }, hits: [{ objectID: '1', title: 'Sea' }] };
  const options = { baseUrl: (await serve({ json })).url };
  const wikipediaSearch = toolbox.wikipediaSearch(options);
  const imports = { wikipediaSearch, hackernewsSearch: toolbox.hackernewsSearch(options) };
  const { lookUp } = await run('composeTool', { imports });
  const { articles, stories } = await lookUp.execute({ query: 'tides' });
  assert.deepEqual([articles[0].title, stories[0].title], ['Tide', 'Sea']);
});

test('a store in Redis', { skip: needs('REDIS_URL').skip || REDIS_PEERS.skip }, async () => {
  const { client, send, close } = await CLIENTS.ioredis(process.env.REDIS_URL);
  try {
    await send('PING');
    const { requests, imports } = await duck();
    const literals = { "'search'": randomUUID() };
    const { search } = await run('Redis', { imports, literals, given: { client } });
    assert.deepEqual(await search.execute(ONE_RESULT), await search.execute(ONE_RESULT));
    assert.equal(requests.length, 1);
  } finally {
    close();
  }
});
