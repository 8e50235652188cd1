import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { listFiles } from 'toolbox-native';
import { POSIX, peers, scratch } from '../support/index.js';
import { textOf, withClient } from '../support/mcp.js';

const CLI = fileURLToPath(new URL('../../cli.js', import.meta.url));
const HOSTS = peers('hosts');
const OPTIONS = { skip: HOSTS.skip || POSIX.skip, timeout: 120_000 };
const BUDGET = 50_000;

/** The text of each page, without its last line. */
async function pagesOverMcp(root, input) {
  const pages = [];
  const server = { command: process.execPath, args: [CLI, 'mcp'], cwd: root };
  await withClient({ home: HOSTS.folder, revision: '2026-07-28', server }, async ({ call }) => {
    for (let next = {}; next; ) {
      const text = textOf(await call('list_files', { ...input, ...next }));
      const more = text.match(/\n\[.*For more, add (\{.*\})\]$/);
      pages.push(text.slice(0, more?.index));
      next = more && JSON.parse(more[1]);
    }
  });
  return pages;
}

function pathsIn(text) {
  return text.split('\n').flatMap((line) => {
    const [, folder = '', names] = line.match(/^(?:(\S+): )?(.*)$/);
    return names.split(' ').map((name) => folder + name);
  });
}

test('after a short first page, a listing has pages that are full of text', OPTIONS, async () => {
  const names = Array.from(
    { length: 4000 },
    (_, n) => `${'part/'.repeat(n % 3)}${'x'.repeat(25)}${n}`,
  );
  const root = scratch({
    ...Object.fromEntries(names.map((name) => [name, ''])),
    'z/empty/': '',
    'z/.env': '',
  });
  symlinkSync('empty', join(root, 'z/link'));
  const pages = await pagesOverMcp(root, { recursive: true });
  assert.deepEqual(pages.flatMap(pathsIn).sort(), [...names, 'z/empty/', 'z/link/'].sort());
  assert.ok(pages[0].length < BUDGET / 4);
  assert.ok(pages[1].length > 0.9 * BUDGET && pages[1].length <= BUDGET, `${pages[1].length}`);
});

test('the names of folders count towards a page', OPTIONS, async () => {
  const names = Array.from({ length: 800 }, (_, n) => `${'é'.repeat(100)}${n}/a.ts`);
  const root = scratch(Object.fromEntries(names.map((name) => [name, ''])));
  const pages = await pagesOverMcp(root, { pattern: '**/*.ts' });
  assert.deepEqual(pages.flatMap(pathsIn).sort(), names.sort());
  for (const page of pages) assert.ok(Buffer.byteLength(page) <= BUDGET);
});

test('the library gives whole entries on later pages too', async () => {
  const list = listFiles({ root: scratch({ a: '', b: 'text' }) });
  const { next } = await list.execute({ limit: 1 });
  const [{ modified, ...entry }] = (await list.execute(next)).files;
  assert.deepEqual(entry, { name: 'b', path: 'b', size: 4, isDirectory: false });
  assert.ok(Date.parse(modified));
});
