import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { createSearchTextTool, editFile, readFile, writeFile } from 'toolbox-native';
import { allPages, failsWith, POSIX, scratch } from '../support/index.js';

const read = (files, input, options) =>
  readFile({ root: scratch(files), ...options }).execute(input);
const joined = (pages) => pages.map((page) => page.content).join('');

test('a read gives the text, size, time and encoding', async () => {
  const root = scratch({ 'a.txt': 'héllo\r\n' });
  utimesSync(join(root, 'a.txt'), 0, 86_400.2506);
  assert.deepEqual(await readFile({ root }).execute({ path: 'a.txt' }), {
    content: 'héllo\r\n',
    size: 8,
    modified: '1970-01-02T00:00:00.251Z',
    encoding: 'utf-8',
    totalLines: 1,
    // Saved chats hold versions, so this value must never change.
    version: '199108494070042',
    truncated: false,
  });
});

test('an empty file is an empty text', async () => {
  const { content, truncated } = await read({ a: '' }, { path: 'a' });
  assert.deepEqual([content, truncated], ['', false]);
});

test('offset and limit pick lines, and next names the following one', async () => {
  const files = { a: '1\n2\n3\n4' };
  const middle = await read(files, { path: 'a', offset: 2, limit: 2 });
  assert.deepEqual(
    [middle.content, middle.truncated, middle.next],
    ['2\n3\n', true, { offset: 4 }],
  );
  const end = await read(files, { path: 'a', offset: 3, limit: 2 });
  assert.deepEqual([end.content, end.truncated, end.next], ['3\n4', false, undefined]);
});

test('an offset past the end says how many lines there are', async () => {
  for (const a of ['1\n2\n', '1\n2']) {
    for (const offset of [3, 99]) {
      await failsWith('invalid_input', read({ a }, { path: 'a', offset }), /has 2 lines/);
    }
  }
});

test('a 2 MB line is paged through, within the budget', async () => {
  const text = `first\n${'é'.repeat(500_000)}pin${'x'.repeat(1_000_000)}\nlast\n`;
  const pages = await allPages(readFile({ root: scratch({ a: text }) }), { path: 'a' });
  assert.ok(joined(pages) === text);
  assert.ok(pages.every((page) => Buffer.byteLength(page.content) <= 50_000));
});

test('merging each next into the last input also yields everything once', async () => {
  const text = `${'a'.repeat(25)}\nb\n${'c'.repeat(25)}\nd\n`;
  const tool = readFile({ root: scratch({ a: text }), maxOutputBytes: 10 });
  let [input, all] = [{ path: 'a' }, ''];
  while (input) {
    const page = await tool.execute(input);
    all += page.content;
    input = page.next && { ...input, ...page.next };
  }
  assert.equal(all, text);
});

test('a made-up cursor is an error', async () => {
  for (const cursor of ['soon', '1:99', '1:1', '1:-1']) {
    await failsWith('invalid_input', read({ a: 'é' }, { path: 'a', cursor }), /cursor/);
  }
});

for (const megabytes of [1.5, 9]) {
  const filler = `${'x'.repeat(1023)}\n`;
  const lines = megabytes * 1024;

  test(`a legacy byte after ${megabytes} MB is read, found and kept`, async () => {
    const root = scratch({ a: Buffer.from(`${filler.repeat(lines)}Zürich\nn=1`, 'latin1') });
    const end = { path: 'a', offset: lines + 1 };
    assert.equal((await readFile({ root }).execute(end)).content, 'Zürich\nn=1');
    const { matches } = await createSearchTextTool({ root }).execute({ query: 'Zürich' });
    assert.deepEqual(matches, [{ path: 'a', line: lines + 1, preview: 'Zürich' }]);
    await editFile({ root }).execute({ path: 'a', edits: [{ oldText: 'n=1', newText: 'n=2' }] });
    const page = await readFile({ root }).execute(end);
    assert.deepEqual([page.content, page.encoding], ['Zürich\nn=2', 'windows-1252']);
  });

  for (const encoding of ['utf8', 'utf16le']) {
    test(`${megabytes} MB of ${encoding} pages back to the same text`, async () => {
      const text = `é😀${filler}`.repeat(lines);
      const root = scratch({
        a: Buffer.from(encoding === 'utf8' ? text : `\ufeff${text}`, encoding),
      });
      const pages = await allPages(readFile({ root, maxOutputBytes: 3_000_000 }), { path: 'a' });
      assert.ok(joined(pages) === text);
    });
  }
}

test('encoding overrides the guess, by Node names and web names', async () => {
  const text = async (a, encoding) => (await read({ a }, { path: 'a', encoding })).content;
  assert.equal(await text(Buffer.from([0xe4]), 'latin1'), 'ä');
  assert.equal(await text(Buffer.from([0xe4]), 'windows-1251'), 'д');
  assert.equal(await text(Buffer.from('ok', 'utf16le'), 'utf16le'), 'ok');
  assert.equal(await text(Buffer.from('\ufeffok', 'utf16le'), 'UTF-8'), 'ok');
  await failsWith('invalid_input', text('', 'klingon'), /`encoding`/);
});

test('a binary file needs base64 or hex, and its pages join up', async () => {
  const bytes = Buffer.from(Array.from({ length: 1000 }, (_, index) => index % 256));
  const tool = readFile({ root: scratch({ a: bytes }), maxOutputBytes: 101 });
  await failsWith('not_text', tool.execute({ path: 'a' }), /binary/);
  await failsWith('not_text', tool.execute({ path: 'a', encoding: 'utf-8' }));
  for (const encoding of ['base64', 'base64url', 'hex']) {
    assert.equal(joined(await allPages(tool, { path: 'a', encoding })), bytes.toString(encoding));
  }
});

test('a name in another Unicode form finds the file', async () => {
  const files = { 'n\u0303u.txt': 'tilde', 'e\u0301/Shot 9.41\u202fAM.txt': 'shot' };
  assert.equal((await read(files, { path: '\u00f1u.txt' })).content, 'tilde');
  assert.equal((await read(files, { path: '\u00e9/Shot 9.41 AM.txt' })).content, 'shot');
});

test('an exact name wins, and two lookalikes are not guessed between', async () => {
  const twins = { 'a\u00a0b': '1', 'a\u202fb': '2' };
  assert.equal((await read(twins, { path: 'a\u202fb' })).content, '2');
  await failsWith('not_found', read(twins, { path: 'a b' }), /Did you mean/);
});

test('not_found suggests near names, but no protected one', async () => {
  const files = { 'src/config.ts': '', '.env': '' };
  await failsWith('not_found', read(files, { path: 'src/confg.ts' }), /src\/config\.ts\?/);
  await failsWith('not_found', read(files, { path: 'src/config.js' }), /src\/config\.ts\?/);
  await failsWith('not_found', read(files, { path: 'srcc/config.ts' }), /mean src\?/);
  await failsWith('not_found', read(files, { path: 'env' }), /List its folder/);
  await failsWith('not_found', read(files, { path: 'src/config.ts/x' }));
});

test('a folder is not a file', async () => {
  await failsWith('not_a_file', read({ 'src/': '' }, { path: 'src' }), /folder/);
});

test('a FIFO is refused at once, and a search skips it', POSIX, async () => {
  const root = scratch({ 'a.txt': 'pin' });
  const path = 'queue.txt';
  execFileSync('mkfifo', [join(root, path)]);
  await failsWith('not_a_file', readFile({ root }).execute({ path }));
  await failsWith('not_a_file', writeFile({ root }).execute({ path, content: 'x' }));
  const { matches } = await createSearchTextTool({ root }).execute({ query: 'pin' });
  assert.deepEqual(matches, [{ path: 'a.txt', line: 1, preview: 'pin' }]);
});

for (const filler of [0, 9 << 20]) {
  test(`a negative offset gives the last lines, after ${filler} bytes`, async () => {
    const tool = readFile({ root: scratch({ a: `${'x'.repeat(filler)}\nb\nc\n` }) });
    const { content, totalLines, range } = await tool.execute({ path: 'a', offset: -2 });
    assert.deepEqual([content, totalLines, range], ['b\nc\n', 3, 'lines 2-3 of 3']);
    assert.match((await tool.execute({ path: 'a', offset: -9, limit: 1 })).range, /^lines 1-1/);
  });
}

test('the text is the bare content, and one line on its version and the rest', async () => {
  const text = async (a, input) => readFile.toText(await read({ a }, { path: 'a', ...input }));
  assert.match(await text('a\nb\n'), /^a\nb\n\n\[version \d{15}, 4 bytes\]$/);
  assert.match(
    await text('a\nb\n', { limit: 1 }),
    /^a\n\n\[version \d{15}, lines 1-1 of 2, 2 bytes\. For more, add \{"offset":2\}\]$/,
  );
  assert.match(await text(''), /^\[version \d{15}, 0 bytes\]$/);
});

test('a NUL far into a text is shown, and is not written back', async () => {
  const root = scratch({ a: `${'x'.repeat(9000)}\0` });
  const { content } = await readFile({ root }).execute({ path: 'a' });
  assert.ok(content.endsWith('x␀'));
  await failsWith('partial_read', writeFile({ root }).execute({ path: 'a', content }));
});

for (const [encoding, hex, text] of [
  [
    'windows-1252',
    Buffer.from('tea,£1.99\nmilk,£0.85\njam,£2.40\n', 'latin1').toString('hex'),
    '£1.99',
  ],
  ['windows-1251', 'cff0e8e2e5f22c20eae0ea20e4e5ebe03f20d5eef0eef8ee2e', 'Привет'],
  [
    'windows-1250',
    '5a61bff3b3e62067ea9c6cb9206a619ff12e20447a69ea6b756aea2c20bf65206a657374659c2e',
    'Zażółć',
  ],
]) {
  test(`${encoding} is guessed, said to be a guess, and searched`, async () => {
    const root = scratch({ a: Buffer.from(hex, 'hex') });
    const result = await readFile({ root }).execute({ path: 'a' });
    assert.deepEqual([result.encoding, result.content.includes(text)], [encoding, true]);
    assert.match(readFile.toText(result), /is a guess/);
    assert.equal((await createSearchTextTool({ root }).execute({ query: text })).matches.length, 1);
  });
}

test('one Latin-1 sign does not turn UTF-8 into something else', async () => {
  const bytes = (word) => Buffer.concat([Buffer.from(`${word}\n`), Buffer.from([0xa9])]);
  const root = scratch({ a: bytes('café') });
  assert.equal((await readFile({ root }).execute({ path: 'a' })).content, 'café\n\ufffd');
  await editFile({ root }).execute({ path: 'a', edits: [{ oldText: 'café', newText: 'thé' }] });
  assert.deepEqual(readFileSync(join(root, 'a')), bytes('thé'));
});

test('the pages of a long line join up in a large file that is not UTF-8', async () => {
  const numbers = Array.from({ length: 900 }, (_, index) => index).join(' ');
  const line = `Un café très serré, ${numbers}\n`;
  const root = scratch({ a: Buffer.from(line + 'x\n'.repeat(5 << 20), 'latin1') });
  const tool = readFile({ root, maxOutputBytes: 1000 });
  let [text, next] = ['', {}];
  while (!text.includes('\n')) {
    const page = await tool.execute({ path: 'a', limit: 1, ...next });
    [text, next] = [text + page.content, page.next];
  }
  assert.equal(text, line);
});
