// What the model reads of a result, on each host and under each wrapper.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as toolbox from 'toolbox-native';
import { HOSTS } from '../support/hosts.js';
import { scratch } from '../support/index.js';

const { readFile, listFiles } = toolbox;

test('every ready tool has an effect and a text, and takes a result with fields missing', () => {
  const tools = Object.values(toolbox).filter((value) => value.inputSchema);
  assert.ok(tools.length > 20);
  for (const tool of [
    ...tools,
    ...Object.values(toolbox.codingToolkit({ sandbox: 'auto' }).tools),
  ]) {
    assert.match(tool.effect, /^(reads|writes|destroys)$/);
    assert.match(tool.toText({ truncated: true, note: 'Why.' }), /Why\./, tool.name);
    assert.doesNotMatch(JSON.stringify(tool.inputSchema.jsonSchema), /maxLength|maxItems/);
  }
});

test('the file results of release 0.1.0 still read', () => {
  const page = {
    content: 'a\n',
    size: 4,
    modified: '2026-12-31T00:00:00.000Z',
    encoding: 'utf-16le',
  };
  assert.equal(
    readFile.toText({ ...page, truncated: true, next: { offset: 2 } }),
    'a\n\n[Read as utf-16le. For more, add {"offset":2}]',
  );
  assert.equal(toolbox.writeFile.toText({ success: true, path: 'a', size: 1 }), 'Wrote a');
  assert.equal(toolbox.deleteFile.toText({ success: true, path: 'a' }), 'Deleted a');
  const diff = '--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n x\n-y\n+z\n';
  assert.equal(toolbox.editFile.toText({ path: 'a', replacements: 1, diff }), 'Edited line 2');
});

test('a `content` reads the same whatever it holds, and in a result of another form', () => {
  const content = '"a"\\n\n\0é\ud83d';
  assert.equal(readFile.toText({ content }), '"a"\\n\n␀é\ufffd');
  const other = { first: 1, content: 'a\n"b"', last: [true] };
  assert.equal(readFile.toText(other), JSON.stringify(other));
  assert.equal(readFile.toText({ content, toJSON: () => 'own' }), 'own');
  assert.equal(readFile.toText('two\nlines'), 'two\nlines');
});

for (const host of HOSTS) {
  test(`${host.name} sends the text, under wrappers too, and all of what is no result`, async () => {
    const list = listFiles({ root: scratch({ 'a.txt': '' }) });
    const tools = {
      list,
      wrapped: toolbox.neverThrow(
        toolbox.cached(toolbox.rateLimited(list, { maxCalls: 9, windowMs: 1000 })),
      ),
      own: {
        ...list,
        execute: async (input) => ({ count: (await list.execute(input)).files.length }),
      },
    };
    function* script() {
      const calls = [
        ...Object.keys(tools).map((tool) => ({ tool, input: {} })),
        { tool: 'wrapped', input: { path: 'no' } },
      ];
      return JSON.stringify(yield calls);
    }
    const [plain, wrapped, own, failed] = JSON.parse(
      (await host.run(tools, script, { asText: true })).text,
    );
    assert.deepEqual([plain.trim(), wrapped, own], ['a.txt', plain, '{"count":1}']);
    assert.equal(JSON.parse(failed).code, 'not_found');
  });
}

test('a NUL is shown in any result and any error', async () => {
  const options = { scope: 'nul' };
  await toolbox.scratchpad(options).execute({ operation: 'write', key: 'k', value: 'a\0b\\u0000' });
  assert.equal(
    (await toolbox.scratchpad(options).execute({ operation: 'read', key: 'k' })).value,
    'a␀b\\u0000',
  );
  const { message } = await listFiles.execute({ 'a\0': 1 }).catch((error) => error);
  assert.match(message, /`a␀` is unknown/);
});
