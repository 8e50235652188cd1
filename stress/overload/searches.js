// 1,000 searches at once in a root that earns an index meanwhile, and then over a hundred small roots.
// Half have a pattern with no literal text, which no index can narrow, so they read every file.

import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { createSearchTextTool } from 'toolbox-native';
import { scratch } from '../../__test__/support/index.js';
import { NEEDLE, sourceTree } from '../../bench/trees.js';
import { measure, PATIENT, times } from './measure.js';

const [large, ...small] = Array.from({ length: 101 }, () => scratch());
sourceTree(large, 2100, 5000);
sourceTree(small[0], 100, 10_000);
for (const root of small.slice(1)) cpSync(small[0], root, { recursive: true });
const [inLarge, ...inSmall] = [large, ...small].map((root) =>
  createSearchTextTool({ root, ...PATIENT }),
);

const INPUTS = [{ query: NEEDLE }, { query: '[a-z]{9}[A-Z][a-z]{5}[(]', regex: true }];

async function finds(count, search, n) {
  const { matches, note } = await search.execute(INPUTS[n % 2]);
  assert.deepEqual([matches.length, note], [count, undefined]);
}

const { p99 } = await measure(async () => {
  await times(1000, (n) => finds(42, inLarge, n));
  await times(1000, (n) => finds(2, inSmall[n % 100], Math.floor(n / 100)));
});
assert.ok(p99 < 50, "another root's read was held up");
