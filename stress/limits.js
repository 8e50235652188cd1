// Input past each stated limit is turned away quickly, in a process whose memory is capped.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import * as toolbox from 'toolbox-native';
import { failsWith, scratch } from '../__test__/support/index.js';
import { startService } from './service.js';

const MEMORY_CAP = 1 << 30;
const MAX_MILLISECONDS = 3000;

async function checkLimits() {
  const { origin, stop } = await startService();
  const root = scratch({
    huge: 'text\n'.repeat(9000),
    small: 'a'.repeat(100_000),
    [`${'d/'.repeat(250)}a`]: 'pin',
  });
  truncateSync(join(root, 'huge'), 4e9);
  const driver = { execute: () => [], listTables: () => [], describeTable: () => [] };
  const { tools } = toolbox.combineToolkits(
    toolbox.codingToolkit({ root }),
    toolbox.sqlToolkit(driver),
    toolbox.httpToolkit({ allowlist: [origin] }),
  );
  const webFetch = toolbox.webFetch({ allowlist: [origin] });
  const refuses = (code, tool, input) => () => failsWith(code, tool.execute(input()));
  const gives = (pattern, tool, input) => async () =>
    assert.match(JSON.stringify(await tool.execute(input)), pattern);
  const edits = (newText, length = 1) =>
    Array(length).fill({ oldText: 'a', newText, replaceAll: true });
  const cases = {
    'an input of 130 MiB': refuses('too_large', tools.write_file, () => ({
      path: 'a',
      content: 'x'.repeat(130 << 20),
    })),
    'an input nested 1,000 deep': refuses('invalid_input', tools.read_file, () =>
      JSON.parse('['.repeat(1000) + ']'.repeat(1000)),
    ),
    'a path of 1 MB': refuses('invalid_input', tools.read_file, () => ({
      path: 'a/'.repeat(500_000),
    })),
    'an edit of a 4 GB file': refuses('too_large', tools.edit_file, () => ({
      path: 'huge',
      edits: edits(''),
    })),
    'an edit that would make 10 GB': refuses('too_large', tools.edit_file, () => ({
      path: 'small',
      edits: edits('b'.repeat(100_000)),
    })),
    '100,000 edits': refuses('invalid_input', tools.edit_file, () => ({
      path: 'small',
      edits: edits('a', 100_000),
    })),
    'an explosive expression': refuses('invalid_input', tools.search_text, () => ({
      query: '(\\w{999}){999}',
      regex: true,
    })),
    'a search across the lines of 4 GB': gives(/too large/, tools.search_text, {
      query: 'a\nb',
      path: 'huge',
    }),
    'a search of a 4 GB line': gives(/too large/, tools.search_text, {
      query: 'pin',
      path: 'huge',
    }),
    'a search of folders 250 deep': gives(/too deeply/, tools.search_text, {
      query: 'pin',
      path: 'd',
    }),
    'a delete of folders 250 deep': refuses('too_large', tools.delete_file, () => ({
      path: 'd',
      recursive: true,
    })),
    'an endless page': refuses('too_large', webFetch, () => ({ url: `${origin}/endless` })),
    'an endless reply': gives(/"truncated":true/, tools.http_get, { url: `${origin}/endless` }),
    'a page nested 100,000 deep': gives(/bottom/, webFetch, { url: `${origin}/deep` }),
    'a query of 10 MB': refuses('too_large', tools.sql_query, () => ({
      query: `SELECT ${'1+'.repeat(5e6)}1`,
    })),
    'a query nested 10,000 deep': refuses('too_large', tools.sql_query, () => ({
      query: `SELECT ${'('.repeat(1e4)}1${')'.repeat(1e4)}`,
    })),
    'a note of 10 MB': refuses('too_large', toolbox.scratchpad, () => ({
      operation: 'write',
      key: 'a',
      value: 'x'.repeat(1e7),
    })),
  };
  const slow = [];
  for (const [name, check] of Object.entries(cases)) {
    const start = performance.now();
    await check();
    const milliseconds = performance.now() - start;
    console.log(`${name}: ${milliseconds.toFixed(0)} ms`);
    if (milliseconds > MAX_MILLISECONDS) slow.push(name);
    globalThis.gc();
  }
  stop();
  assert.deepEqual(slow, []);
}

if (process.argv[2] === 'capped') await checkLimits();
else {
  const command = [process.execPath, '--expose-gc', process.argv[1], 'capped'];
  execFileSync('prlimit', [`--data=${MEMORY_CAP}`, ...command], { stdio: 'inherit' });
}
