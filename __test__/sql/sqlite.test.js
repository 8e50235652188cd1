// `sqlToolkit({ sqlite })`, on files that another copy of SQLite made.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import sqlite from 'node-sqlite3-wasm';
import { sqlToolkit } from 'toolbox-native';
import { allPages, failsWith, runScript, scratch } from '../support/index.js';
import { READS, SCHEMA, WRITES } from '../support/sql-cases.js';

const COUNTING = 'WITH RECURSIVE a(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM a)';
const ENDLESS = `${COUNTING} SELECT count(*) FROM a`;
const LINUX = { timeout: 60_000, skip: process.platform !== 'linux' && 'needs /proc' };

function database(statements = SCHEMA, options = {}) {
  const path = join(scratch(), 'a #1%20.db');
  const writer = new sqlite.Database(path);
  for (const statement of statements) writer.exec(statement);
  writer.close();
  const { tools } = sqlToolkit({ sqlite: path, ...options });
  const run = (query, call) => tools.sql_query.execute({ query }, call);
  return { path, tools, run, rows: async (query) => (await run(query)).rows };
}

/** The processes below `pid` that have not ended, with their states. */
function children(pid = process.pid) {
  const all = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  return all.map(statusOf).filter((one) => one?.parent === pid);
}

function statusOf(pid) {
  try {
    const [state, parent] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ');
    return state === 'Z' ? undefined : { pid: Number(pid), state, parent: Number(parent) };
  } catch {
    return undefined;
  }
}

test('wrong options throw at creation, and a wrong file at the call', async () => {
  for (const options of [
    { sqlite: '' },
    { sqlite: 7 },
    { sqlite: ':memory:' },
    { sqlite: undefined },
    { sqlite: 'a.db', execute() {} },
    { sqlite: 'a.db', dialect: 'postgres' },
  ]) {
    await failsWith('invalid_config', () => sqlToolkit(options), /`sqlite`/);
  }
  const folder = scratch({ 'notes.txt': 'not a database '.repeat(100) });
  const list = (name) =>
    sqlToolkit({ sqlite: join(folder, name) }).tools.sql_list_tables.execute({});
  await failsWith('not_found', list('missing.db'), /does not exist/);
  await failsWith('query_failed', list('notes.txt'), /not a database.*`sqlite`/);
  assert.deepEqual(readdirSync(folder), ['notes.txt']);
});

test('reads run, and nothing writes to the file or beside it', async () => {
  const { path, run, tools } = database();
  const before = readFileSync(path);
  const other = join(dirname(path), 'other.db');
  assert.match(tools.sql_query.description, /SQLite/);
  for (const query of [...READS.any, ...READS.sqlite, 'PRAGMA journal_mode']) await run(query);
  for (const query of [...WRITES.any, ...WRITES.sqlite]) {
    await assert.rejects(run(query), { code: /^(not_read_only|query_failed)$/ }, query);
  }
  for (const query of [
    `ATTACH '${other}' AS other`,
    `VACUUM INTO '${other}'`,
    'WITH a AS (SELECT 1) DELETE FROM pets',
    'PRAGMA journal_mode = WAL',
    'EXPLAIN PRAGMA hard_heap_limit = 1',
  ]) {
    await failsWith('not_read_only', run(query));
  }
  assert.deepEqual(readFileSync(path), before);
  assert.equal(readdirSync(dirname(path)).length, 1);
});

test('every column and every digit is kept', async () => {
  const { run, rows } = database();
  const repeats = await run('SELECT 1 AS id, 2 AS id, 3 AS id_, 4 AS id');
  assert.deepEqual(repeats.rows, [{ id: 1, id__: 2, id_: 3, id___: 4 }]);
  assert.deepEqual([repeats.truncated, /id__, id___/.test(repeats.note)], [false, true]);
  const cases = [
    ['9007199254740991', 9007199254740991],
    ['9007199254740993', '9007199254740993'],
    ['-9223372036854775808', '-9223372036854775808'],
    ['0.1 + 0.2', 0.30000000000000004],
    ['-1e999', '-Infinity'],
    ["x'00ff'", 'AP8='],
    ["'é' || char(10, 0)", 'é\n␀'],
    ['NULL', null],
    ['sqrt(16) + median(2)', 6],
  ];
  for (const [sql, value] of cases)
    assert.deepEqual(await rows(`SELECT ${sql} AS a`), [{ a: value }]);
});

test("SQLite's own message reaches the model", async () => {
  const { run } = database();
  await failsWith('query_failed', run('SELECT colour FROM pets'), /^no such column: colour$/);
  await failsWith('query_failed', run('SELECT "colour" FROM pets'), /no such column/);
  await failsWith('query_failed', run('SELECT * FROM pets WHERE id = ?'), /placeholders/);
  await failsWith('too_large', run('SELECT length(randomblob(9e8) || randomblob(9e8))'), /memory/);
});

test('reading stops at the limits', async () => {
  const { run } = database([], { maxRows: 3, maxOutputBytes: 300 });
  const first = await run(`${COUNTING} SELECT n FROM a`);
  assert.deepEqual([first.rows, first.truncated], [[{ n: 1 }, { n: 2 }, { n: 3 }], true]);
  assert.equal((await run(`${COUNTING} SELECT n FROM a LIMIT 3`)).truncated, false);
  const late = await run(`${COUNTING} SELECT json(iif(n > 3, 'broken', n)) AS n FROM a`);
  assert.deepEqual([late.rows.length, late.truncated], [3, true]);
  const huge = await run("SELECT 7 AS id, printf('%.*c', 1000000, 'x') AS text");
  assert.deepEqual([huge.rows[0].id, huge.truncated], [7, true]);
  assert.match(huge.rows[0].text, /^x{200,300}…$/);
});

test('a table is described with its keys and indexes', async () => {
  const { tools, rows } = database([
    `CREATE TABLE users (id INTEGER PRIMARY KEY AUTOINCREMENT, email TEXT NOT NULL UNIQUE);
     CREATE TABLE "order's items" (
       shop TEXT, line INT, buyer REFERENCES users, price REAL DEFAULT 0, twice AS (2 * price),
       PRIMARY KEY (line, shop));
     CREATE INDEX by_buyer ON "order's items" (buyer, price);
     CREATE INDEX dear ON "order's items" (lower(shop)) WHERE price > 9;
     CREATE VIEW emails AS SELECT email FROM users;
     CREATE VIRTUAL TABLE pages USING fts5(body);
     INSERT INTO pages VALUES ('high tide');`,
  ]);
  const describe = (table) => tools.sql_describe_table.execute({ table });
  const { tables } = await tools.sql_list_tables.execute({});
  assert.deepEqual(tables, ['emails', "order's items", 'pages', 'users']);
  assert.deepEqual(await describe('USERS'), {
    table: 'users',
    columns: [
      { name: 'id', type: 'INTEGER', nullable: false },
      { name: 'email', type: 'TEXT', nullable: false },
    ],
    primaryKey: ['id'],
    indexes: [{ name: 'sqlite_autoindex_users_1', columns: ['email'], unique: true }],
  });
  assert.equal(
    tools.sql_describe_table.toText(await describe("order's items")),
    `order's items
name|type|nullable|default|generated
shop|TEXT|true||
line|INT|true||
buyer|""|true||
price|REAL|true|0|
twice|""|true||true
PRIMARY KEY (line, shop)
(buyer) REFERENCES users (id)
INDEX by_buyer (buyer, price)
CREATE INDEX dear ON "order's items" (lower(shop)) WHERE price > 9`,
  );
  assert.equal((await describe('emails')).columns[0].name, 'email');
  assert.deepEqual(await rows("SELECT * FROM pages('tide')"), [{ body: 'high tide' }]);
});

test('a wide table comes in pages', async () => {
  const names = Array.from({ length: 300 }, (_, index) => `c${index}`);
  const { tools } = database([`CREATE TABLE wide (${names})`], { maxOutputBytes: 1000 });
  const pages = await allPages(tools.sql_describe_table, { table: 'wide' });
  assert.deepEqual(
    pages.flatMap(({ columns }) => columns.map(({ name }) => name)),
    names,
  );
});

test('a file that was replaced is read anew', async () => {
  const [old, fresh] = [1, 2].map((version) => database([`PRAGMA user_version = ${version}`]));
  assert.deepEqual(await old.rows('PRAGMA user_version'), [{ user_version: 1 }]);
  renameSync(fresh.path, old.path);
  assert.deepEqual(await old.rows('PRAGMA user_version'), [{ user_version: 2 }]);
});

test('a timeout and an abort stop the query, which holds up no other', LINUX, async () => {
  await failsWith('timeout', database([], { timeoutMs: 500 }).run(ENDLESS));
  const { run, rows } = database([]);
  const controller = new AbortController();
  const endless = run(ENDLESS, { abortSignal: controller.signal });
  await sleep(200);
  assert.deepEqual(await rows('SELECT 1 AS n'), [{ n: 1 }]);
  controller.abort('enough');
  await assert.rejects(endless, (reason) => reason === 'enough');
  while (children().some(({ state }) => state === 'R')) await sleep(20);
});

test('a burst shares a few processes, and one that was ended is replaced', LINUX, async () => {
  const { rows } = database([]);
  const numbers = Array.from({ length: 100 }, (_, n) => n);
  const found = await Promise.all(numbers.map(async (n) => (await rows(`SELECT ${n} AS n`))[0].n));
  assert.deepEqual(found, numbers);
  assert.ok(children().length >= 1 && children().length <= 8);
  for (const { pid } of children()) process.kill(pid, 'SIGKILL');
  assert.deepEqual(await rows('SELECT 1 AS n'), [{ n: 1 }]);
});

const program = (path, rest) => `
  const { sqlToolkit } = await import('toolbox-native');
  const { sql_query } = sqlToolkit({ sqlite: ${JSON.stringify(path)} }).tools;
  ${rest}`;

test("a script ends by itself, and the host's NODE_OPTIONS stay its own", () => {
  const code = `process.env.NODE_OPTIONS = '--require=./missing.js';
    console.log((await sql_query.execute({ query: "SELECT 'seven' AS n" })).rows[0].n);`;
  assert.equal(runScript(program(database([]).path, code)), 'seven\n');
});

test('a query ends with a host that is killed', LINUX, async () => {
  const code = `await sql_query.execute({ query: 'SELECT 1' });
    const endless = sql_query.execute({ query: '${ENDLESS}' });
    setTimeout(() => console.log('running'), 100);
    await endless;`;
  const flags = process.versions.bun ? [] : ['--input-type=module'];
  const host = spawn(process.execPath, [...flags, '-e', program(database([]).path, code)], {
    cwd: new URL('../..', import.meta.url),
  });
  await once(host.stdout, 'data');
  const [helper] = children(host.pid);
  host.kill('SIGKILL');
  while (statusOf(helper.pid)) await sleep(20);
});

test('a column whose name is a number keeps its place in the text', async () => {
  const query = `SELECT 'north' AS region, 7 AS "2025", 5 AS "2024"`;
  const fields = ['region', '2025', '2024'].map((name) => ({ name }));
  const callbacks = { listTables: () => [], describeTable: () => [] };
  const kits = [[{ region: 'north', 2025: 7, 2024: 5 }], [['north', 7, 5]]].map((rows) =>
    sqlToolkit({ ...callbacks, execute: () => ({ rows, fields }) }),
  );
  for (const { tools } of [database(), ...kits]) {
    const stored = JSON.parse(JSON.stringify(await tools.sql_query.execute({ query })));
    assert.equal(tools.sql_query.toText(stored).trim(), 'region|2025|2024\nnorth|7|5');
  }
  assert.equal((await database().run('SELECT 1 AS one')).columns, undefined);
});
