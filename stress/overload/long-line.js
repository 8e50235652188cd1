// Twenty searches beside one line of 60 MB: in one root, with its index, and in twenty roots.

import assert from 'node:assert/strict';
import { appendFileSync, linkSync } from 'node:fs';
import { join } from 'node:path';
import { createSearchTextTool } from 'toolbox-native';
import { scratch } from '../../__test__/support/index.js';
import { sourceTree } from '../../bench/trees.js';
import { measure, PATIENT, times } from './measure.js';

const roots = Array.from({ length: 20 }, () => scratch());
const line = join(roots[0], 'bundle.txt');
for (let part = 0; part < 60; part++) appendFileSync(line, 'var a=b(c);'.repeat(90_910));
appendFileSync(line, 'pin42');
for (const root of roots.slice(1)) linkSync(line, join(root, 'bundle.txt'));
sourceTree(join(roots[0], 'tree'), 2100, 200);

async function search(root, input) {
  const { matches } = await createSearchTextTool({ root, ...PATIENT }).execute(input);
  assert.deepEqual(
    matches.map(({ path }) => path),
    ['bundle.txt'],
  );
}

const { peak } = await measure(async () => {
  await times(20, () => search(roots[0], { query: 'pin42' }));
  await times(20, () => search(roots[0], { query: 'var.*pin42', regex: true }));
  await times(20, (n) => search(roots[n], { query: 'pin42' }));
  await times(20, (n) => search(roots[n], { query: 'pin42', multiline: true }));
});
assert.ok(peak < 500, 'the searches took too much memory');
