// Each tool whose work depends on its input, at a large size and at ten times that.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as toolbox from 'toolbox-native';
import { allPages, scratch } from '../__test__/support/index.js';
import { race } from '../bench/measure.js';
import { NEEDLE, sourceText, sourceTree } from '../bench/trees.js';
import { startService } from './service.js';

/** Linear work takes 10 times as long, and quadratic work 100. The rest is room for caches. */
const MAX_GROWTH = 25;

const { origin, stop } = await startService();
const roomy = { maxOutputBytes: 100_000_000 };
const count = (size, make) => Array.from({ length: size }, (_, index) => make(index));
const coding = (root, options) => toolbox.codingToolkit({ root, ...options }).tools;
const withFile = (text, options) => coding(scratch({ a: text }), options);
const calling = (tool, input) => () => tool.execute(input);

function editing(size, edit) {
  const root = scratch();
  const text = `${sourceText(0, size * 300_000)}\tlast(line);\r\n`;
  return () => {
    writeFileSync(join(root, 'a'), text);
    return coding(root).edit_file.execute({ path: 'a', edits: [edit] });
  };
}

/** Each takes a size of 1 or 10, and gives the call to time. */
const CASES = {
  read_file: (size) =>
    calling(withFile(sourceText(0, size * 500_000), roomy).read_file, { path: 'a' }),
  write_file: (size) =>
    calling(withFile('').write_file, { path: 'a', content: sourceText(0, size * 500_000) }),
  'edit_file, exact': (size) => editing(size, { oldText: 'last(line)', newText: 'end()' }),
  'edit_file, loose': (size) =>
    editing(size, { oldText: '  last(line);\n', newText: '  end();\n' }),
  'edit_file, every line': (size) =>
    editing(size, { oldText: 'const', newText: 'let', replaceAll: true }),
  'edit_file, no match': (size) => {
    const edit = editing(size, { oldText: 'lost(line);', newText: '' });
    return () => assert.rejects(edit, { code: 'no_match' });
  },
  'list_files, all pages': (size) => {
    const { list_files } = coding(sourceTree(scratch(), size * 2000, 1));
    return () => allPages(list_files, { recursive: true });
  },
  'list_files, one folder': (size) => {
    const root = scratch(Object.fromEntries(count(size * 2000, (name) => [name, ''])));
    return calling(coding(root, roomy).list_files, {});
  },
  search_text: (size) =>
    calling(coding(sourceTree(scratch(), size * 1000, 5000)).search_text, { query: NEEDLE }),
  'search_text, all lines match': (size) =>
    calling(withFile('pin\n'.repeat(size * 5000), roomy).search_text, { query: 'pin', context: 3 }),
  'search_text, across lines': (size) =>
    calling(withFile('a\nb\n'.repeat(size * 5000), roomy).search_text, { query: 'a\nb' }),
  delete_file: (size) => {
    const root = scratch();
    return () => {
      sourceTree(join(root, 'tree'), size * 200, 1);
      return coding(root).delete_file.execute({ path: 'tree', recursive: true });
    };
  },
  run_command: (size) => calling(withFile('').run_command, { command: `seq ${size * 500_000}` }),
  git_diff: (size) => {
    const root = sourceTree(scratch(), size * 100, 1000);
    execFileSync('git', ['init', '-q', root]);
    return calling(coding(root, roomy).git_diff, {});
  },
  web_fetch: (size) =>
    calling(toolbox.webFetch({ allowlist: [origin], ...roomy }), {
      url: `${origin}/page?size=${size * 3000}`,
    }),
  http_post: (size) =>
    calling(toolbox.httpToolkit({ allowlist: [origin], ...roomy }).tools.http_post, {
      url: `${origin}/echo`,
      body: 'x'.repeat(size * 500_000),
    }),
  sql_query: (size) => {
    const rows = count(size * 1000, (id) => ({ id }));
    const driver = { execute: () => rows, listTables: () => [], describeTable: () => [] };
    const query = `SELECT ${count(size * 200, (n) => `sum(a${n}) AS b${n}`)} FROM t`;
    return calling(toolbox.sqlToolkit({ ...driver, maxRows: 10_000, ...roomy }).tools.sql_query, {
      query,
    });
  },
  scratchpad: (size) =>
    calling(toolbox.scratchpad, { operation: 'write', key: 'a', value: 'x'.repeat(size * 50_000) }),
};

const steep = [];
for (const [name, prepare] of Object.entries(CASES)) {
  const { small, large } = await race({ small: prepare(1), large: prepare(10) }, { rounds: 5 });
  console.log(
    `${name}: ${small.toFixed(1)} ms, then ${large.toFixed(1)} ms (${(large / small).toFixed(1)}×)`,
  );
  if (large / small > MAX_GROWTH) steep.push(name);
}
stop();
assert.deepEqual(steep, []);
