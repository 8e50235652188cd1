// The built-in SQLite, beside the same toolkit over better-sqlite3.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { peers } from '../../__test__/support/index.js';
import { sqlToolkit } from '../../index.js';
import { race, speedRow } from '../measure.js';

const SLOW_MS = 5_000;
const MAX_DELAY_MS = 20;
const COUNTING = 'WITH RECURSIVE a(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM a)';

/** @param {string} folder @returns {Promise<import('../measure.js').Row[]>} */
export default async function sql(folder) {
  const drivers = peers('sql');
  const missing =
    drivers.skip || (Number.parseInt(process.versions.node, 10) < 22 && 'needs Node 22');
  if (missing) return [{ work: 'SQLite', result: missing, floor: '1×', holds: undefined }];
  const { default: Database } = await drivers.load('better-sqlite3');
  const sqlite = join(folder, 'shop.db');
  const database = new Database(sqlite);
  database.exec(`
    CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT, region TEXT, items INT, total REAL, placed TEXT);
    ${COUNTING} INSERT INTO orders SELECT n, 'customer-' || n % 997, 'region ' || n % 7, n % 9,
      n % 10007 / 100.0, datetime(1767225600 + n * 60, 'unixepoch') FROM a LIMIT 100000`);
  const ours = sqlToolkit({ sqlite, timeoutMs: SLOW_MS }).tools.sql_query;
  const theirs = sqlToolkit({
    dialect: 'sqlite',
    execute: (query) => database.prepare(query).all(),
    listTables: () => [],
    describeTable: () => [],
  }).tools.sql_query;

  const input = { query: 'SELECT * FROM orders WHERE id > 5000 ORDER BY id LIMIT 200' };
  assert.deepEqual(await ours.execute(input), await theirs.execute(input));
  const times = await race(
    { ours: () => ours.execute(input), theirs: () => theirs.execute(input) },
    { rounds: 50, calls: 20 },
  );
  const delay = await longestDelay(() =>
    assert.rejects(ours.execute({ query: `${COUNTING} SELECT count(*) FROM a` }), {
      code: 'timeout',
    }),
  );
  return [
    speedRow({
      work: 'Query 200 rows of SQLite',
      peer: 'better-sqlite3 as callbacks',
      ...times,
      floor: 1,
      goal: 2,
    }),
    {
      work: 'A SQLite query of 5 seconds',
      result: `delays the event loop by ${delay.toFixed(1)} ms at most`,
      floor: `under ${MAX_DELAY_MS} ms`,
      holds: delay < MAX_DELAY_MS,
    },
  ];
}

/** The longest gap between the ticks of a timer of 1 ms. @param {() => Promise<unknown>} work */
async function longestDelay(work) {
  let [last, longest] = [performance.now(), 0];
  const tick = () => {
    const now = performance.now();
    [last, longest] = [now, Math.max(longest, now - last)];
  };
  const timer = setInterval(tick, 1);
  await work();
  tick();
  clearInterval(timer);
  return longest;
}
