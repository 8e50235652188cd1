// The calls of the tools that reach a service, a database or nothing. Each service is a mock on
// loopback, in this process, so its time counts too.

import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import sqlite from 'node-sqlite3-wasm';
import { fakeLinear, issue } from '../../__test__/support/linear.js';
import { serve } from '../../__test__/support/server.js';
import { duckPage, numbered } from '../../__test__/support/services.js';
import * as toolbox from '../../index.js';
import { ROOT } from '../../scripts/shell.js';

const LOCK_FILE = readFileSync(join(ROOT, 'bench/package-lock.json'), 'utf8');
const PROSE = readFileSync(join(ROOT, 'node_modules/ai/CHANGELOG.md'), 'utf8');
const passage = (number, length = 600) => PROSE.slice(number * length, (number + 1) * length);

const links = (count, make) => numbered(count, (n) => make(`https://site.test/${n}`, passage(n)));
/** By tool: its factory, the input that sets the count, and a reply with that many results. */
const SEARCHES = {
  ddg_search: [toolbox.ddgSearch, 'maxResults', (count) => duckPage(links(count, (url) => url))],
  web_search: [
    (options) => toolbox.webSearch({ ...options, provider: 'tavily', apiKey: 'key' }),
    'maxResults',
    (count) => ({ json: { results: links(count, (url, content) => ({ url, content })) } }),
  ],
  hackernews_search: [
    toolbox.hackernewsSearch,
    'limit',
    (count) => ({
      json: { hits: links(count, (url, title) => ({ objectID: url.split('/')[3], url, title })) },
    }),
  ],
  exa_web_search: [
    (options) => toolbox.exaSearch({ ...options, apiKey: 'key' }),
    'limit',
    (count) => ({ json: { results: links(count, (url, text) => ({ url, highlights: [text] })) } }),
  ],
  firecrawl_search: [
    (options) => toolbox.firecrawlSearch({ ...options, apiKey: 'key' }),
    'limit',
    (count) => ({
      json: { data: { web: links(count, (url, description) => ({ url, description })) } },
    }),
  ],
  brightdata_search: [
    (options) => toolbox.brightDataSearch({ ...options, apiKey: 'key', zone: 'serp' }),
    'limit',
    (count) => ({
      json: { organic: links(count, (link, description) => ({ link, description })) },
    }),
  ],
  wikipedia_search: [
    toolbox.wikipediaSearch,
    'limit',
    (count) => ({
      json: { query: { search: links(count, (title, snippet) => ({ title, snippet })) } },
    }),
  ],
};

/** @typedef {{ tools: Record<string, any>, cases: import('../interfaces.js').Case[] }} Family */

/** @param {string} folder @returns {Promise<Family[]>} */
export function serviceFamilies(folder) {
  const searches = Object.entries(SEARCHES).map(([name, parts]) => search(name, ...parts));
  const others = [pubmed(), weather(), linear(), web(), docker(folder), sql(folder), notes()];
  return Promise.all([...searches, ...others]);
}

async function search(name, factory, countField, reply) {
  const replies = { few: reply(2), many: reply(10) };
  const { url } = await serve(({ url, body }) => replies[(url + body).match(/few|many/)[0]]);
  return {
    tools: { [name]: factory({ baseUrl: url }) },
    cases: [
      [name, '2 results', { query: 'few', [countField]: 2 }, /site\.test\/2/],
      [name, '10 results', { query: 'many', [countField]: 10 }, /site\.test\/10/],
    ],
  };
}

async function pubmed() {
  const ids = numbered(10, String);
  const records = Object.fromEntries(ids.map((id) => [id, { title: passage(Number(id)) }]));
  const json = { esearchresult: { idlist: ids }, result: { uids: ids, ...records } };
  const { url } = await serve({ json });
  let count = 0;
  // A key of its own for each call, or the time would be the wait behind the call before.
  const execute = (input, options) =>
    toolbox.pubmedSearch({ baseUrl: url, apiKey: `key${count++}` }).execute(input, options);
  return {
    tools: { pubmed_search: { ...toolbox.pubmedSearch, execute } },
    cases: [['pubmed_search', "two requests, at NCBI's pace", { query: 'x', limit: 10 }, /10/]],
  };
}

async function weather() {
  const { url } = await serve({ json: { current: { temperature_2m: 21.5 } } });
  return {
    tools: { weather: toolbox.weather({ provider: 'open-meteo', baseUrl: url }) },
    cases: [['weather', 'a report', { location: '1,2' }, /21\.5/]],
  };
}

async function linear() {
  const { options } = await fakeLinear(numbered(50, (n) => issue(n, { description: passage(n) })));
  return {
    tools: {
      linear_search: toolbox.linearSearch(options),
      linear_issue_create: toolbox.linearIssueCreate(options),
      linear_issue_update: toolbox.linearIssueUpdate(options),
      linear_issue_delete: toolbox.linearIssueDelete(options),
    },
    cases: [
      ['linear_search', '2 issues', { query: 'cart', limit: 2 }, /ENG-2/],
      ['linear_search', '50 issues', { query: 'cart', limit: 50 }, /ENG-50/],
      ['linear_issue_create', 'an issue', { title: 'Slow cart', teamId: 'ENG' }, /ENG-\d/],
      ['linear_issue_update', 'its state', { id: 'ENG-1', state: 'Done' }, /ENG-1/],
      ['linear_issue_delete', 'an issue', { id: 'ENG-1' }, /ENG-1/],
    ],
  };
}

async function web() {
  const page = (paragraphs) => {
    const text = (n) => `<p>Part ${n}: ${passage(n % 100).replaceAll('<', '&lt;')}</p>`;
    const body = `<title>Changes</title><main>${numbered(paragraphs, text).join('')}</main>`;
    return { headers: { 'content-type': 'text/html' }, body };
  };
  const replies = {
    '/short': page(5),
    '/long': page(1000),
    '/status': { json: { state: 'saved' } },
    '/packages': { headers: { 'content-type': 'application/json' }, body: LOCK_FILE },
  };
  const server = await serve(({ path }) => {
    // The record of requests would grow by megabytes.
    server.requests.length = 0;
    return replies[path];
  });
  const options = { allowlist: [server.url] };
  let count = 0;
  // A new address each time, or the answer would come from the cache.
  const at = (path, more) => () => ({ url: `${server.url}${path}?${count++}`, ...more });
  return {
    tools: {
      web_fetch: toolbox.webFetch(options),
      ...toolbox.httpToolkit({ ...options, methods: ['PUT'] }).tools,
    },
    cases: [
      ['web_fetch', 'a page of 3 KB', at('/short'), /Part 5/],
      ['web_fetch', 'a page of 600 KB', at('/long'), /Part 50/],
      ['http_get', 'a short reply', at('/status'), /saved/],
      ['http_get', 'a page of long JSON', at('/packages'), /lockfileVersion/],
      ['http_post', 'a short body', at('/status', { body: '{}' }), /saved/],
      ['http_post', 'a long body', at('/status', { body: LOCK_FILE }), /saved/],
      ['http_request', 'a short body', at('/status', { method: 'PUT', body: '{}' }), /saved/],
    ],
  };
}

async function docker(folder) {
  const container = (n) => ({
    Id: String(n).padEnd(64, 'a'),
    Names: [`/shop-${n}`],
    Image: 'shop',
  });
  const [running, all] = [2, 200].map((count) => JSON.stringify(numbered(count, container)));
  const daemon = createServer(({ url }, response) => {
    if (url === '/version') response.end('{"ApiVersion":"1.52"}');
    else response.end(/all=(1|true)/.test(url) ? all : running);
  });
  const dockerSocket = join(folder, 'docker.sock');
  daemon.on('connection', (socket) => socket.unref());
  await once(daemon.listen(dockerSocket).unref(), 'listening');
  return {
    tools: { container_tool: toolbox.containerTool({ dockerSocket }) },
    cases: [
      ['container_tool', '2 containers', { operation: 'list' }, /shop-2/],
      ['container_tool', '200 containers', { operation: 'list', all: true }, /shop-200/],
    ],
  };
}

function sql(folder) {
  const path = join(folder, 'packages.db');
  const database = new sqlite.Database(path);
  database.run('CREATE TABLE packages (path TEXT PRIMARY KEY, version TEXT, integrity TEXT)');
  database.run(
    `INSERT INTO packages SELECT key, value ->> 'version', value ->> 'integrity'
     FROM json_each(?, '$.packages')`,
    LOCK_FILE,
  );
  database.close();
  return {
    tools: toolbox.sqlToolkit({ sqlite: path }).tools,
    cases: [
      ['sql_list_tables', 'one table', {}, /packages/],
      ['sql_describe_table', 'three columns', { table: 'packages' }, /integrity/],
      ['sql_query', 'a count', { query: 'SELECT count(*) AS total FROM packages' }, /total/],
      ['sql_query', '200 rows', { query: 'SELECT * FROM packages' }, /sha512/],
    ],
  };
}

function notes() {
  const note = (value) => ({ operation: 'write', key: 'plan', value });
  return {
    tools: { scratchpad: toolbox.scratchpad, user_story_formatter: toolbox.userStoryFormatter },
    cases: [
      ['scratchpad', 'a short note', note(passage(0)), /success|Done/],
      ['scratchpad', 'a note of 40 KB', note(passage(0, 40_000)), /success|Done/],
      ['user_story_formatter', 'a story', { feature: 'export a report' }, /export a report/],
    ],
  };
}
