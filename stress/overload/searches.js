// 1,000 searches at once in one root, and then over a hundred roots. Each reads every file.

import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { createSearchTextTool } from 'toolbox-native';
import { scratch } from '../../__test__/support/index.js';
import { NEEDLE, sourceTree } from '../../bench/trees.js';
import { measure, PATIENT, times } from './measure.js';

const [large, ...small] = Array.from({ length: 101 }, () => scratch());
sourceTree(large, 1000, 10_000);
sourceTree(small[0], 100, 10_000);
for (const root of small.slice(1)) cpSync(small[0], root, { recursive: true });
const [inLarge, ...inSmall] = [large, ...small].map((root) =>
  createSearchTextTool({ root, index: false, ...PATIENT }),
);

async function finds(count, search) {
  const { matches, note } = await search.execute({ query: NEEDLE });
  assert.deepEqual([matches.length, note], [count, undefined]);
}

const { p99 } = await measure(async () => {
  await times(1000, () => finds(20, inLarge));
  await times(1000, (n) => finds(2, inSmall[n % 100]));
});
assert.ok(p99 < 50, "another root's read was held up");
