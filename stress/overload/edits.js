// 2,000 edits of one file at once, and then one edit each of twelve files of 30 MB.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { editFile } from 'toolbox-native';
import { scratch } from '../../__test__/support/index.js';
import { measure, PATIENT, times } from './measure.js';

const large = Buffer.alloc(30e6, 'a line of some length, as a log has them\n');
large.write('END\n');
const names = Array.from({ length: 12 }, (_, n) => `large${n}`);
const root = scratch({ shared: 'END', ...Object.fromEntries(names.map((name) => [name, large])) });
const tool = editFile({ root, ...PATIENT });
const edit = (path, n) => tool.execute({ path, edits: [{ oldText: 'END', newText: `${n}\nEND` }] });

const { p99, peak } = await measure(async () => {
  await times(2000, (n) => edit('shared', n));
  await times(names.length, (n) => edit(names[n], n));
});
const lines = readFileSync(join(root, 'shared'), 'utf8').split('\n');
assert.equal(new Set(lines).size, 2001, 'edits were lost');
assert.ok(p99 < 50, "another root's read was held up");
assert.ok(peak < 600, 'the edits took too much memory');
