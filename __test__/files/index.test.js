// The index may only ever make a search quicker. A scenario that changes the process's caps or its
// mounts has a process of its own.

import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { codingToolkit, createSearchTextTool, fileToolkit } from 'toolbox-native';
import { compareWithPlainScan, largeRoot, untilIndexed } from '../support/changing-tree.js';

const timeout = 120_000;
const LINUX = { timeout, skip: !fs.existsSync('/proc/self/io') && 'needs Linux' };
const IN_NAMESPACE = ['unshare', '--user', '--map-root-user', '--mount'];
const NAMESPACES = {
  timeout,
  skip:
    spawnSync(IN_NAMESPACE[0], [...IN_NAMESPACE.slice(1), 'true']).status !== 0 && 'needs unshare',
};

/** Runs `scenario` in a new process, and gives it the helpers. */
function runAlone(scenario, { env, wrapper = [] } = {}) {
  const code = `import * as helpers from './__test__/support/changing-tree.js';
    import { execFileSync } from 'node:child_process';
    import assert from 'node:assert/strict';
    import * as fs from 'node:fs';
    import { join } from 'node:path';
    import { setTimeout as sleep } from 'node:timers/promises';
    import { codingToolkit, createSearchTextTool } from 'toolbox-native';
    const found = ${found};
    await (${scenario})(helpers);`;
  const flags = process.versions.bun ? [] : ['--input-type=module'];
  const [program, ...args] = [...wrapper, process.execPath, ...flags, '-e', code];
  const cwd = new URL('../..', import.meta.url);
  execFileSync(program, args, { cwd, env: { ...process.env, ...env }, stdio: 'pipe', timeout });
}

async function found(search, query) {
  return (await search.execute({ query })).matches.map((match) => match.path);
}

test('with the index, results are those of a plain scan', LINUX, async () => {
  await untilIndexed(await compareWithPlainScan({ seed: 1, rounds: 120 }));
});

for (const limit of [0, 2115]) {
  test(`and with no more than ${limit} watches`, LINUX, () => {
    const scenario = async ({ compareWithPlainScan, untilIndexed, watches }) => {
      const limit = Number(process.env.TOOLBOX_INDEX_WATCHES);
      await untilIndexed(await compareWithPlainScan({ seed: 2 + limit, rounds: 60 }));
      assert.ok(watches() <= limit && watches() >= limit - 50);
    };
    runAlone(scenario, { env: { TOOLBOX_INDEX_WATCHES: String(limit) } });
  });
}

test('and when the memory runs out part of the way', LINUX, () => {
  const scenario = async ({ compareWithPlainScan, skipsFiles, watches }) => {
    const prepare = async (search, root) => {
      const numbers = Array.from({ length: 4000 }, (_, at) => (at * 2654435761).toString(36));
      fs.writeFileSync(join(root, 'fill/2/0'), numbers.join('\n'));
      while (watches() < 100) await skipsFiles(search);
    };
    assert.equal(
      await skipsFiles(await compareWithPlainScan({ seed: 3, rounds: 40, prepare })),
      false,
    );
  };
  runAlone(scenario, { env: { TOOLBOX_INDEX_MB: '1' } });
});

test("and when the user's watches run out, which gives them all back", NAMESPACES, () => {
  const scenario = async ({ compareWithPlainScan, watches }) => {
    // This limit is that of the scenario's own namespace.
    fs.writeFileSync('/proc/sys/user/max_inotify_watches', '500');
    await compareWithPlainScan({ seed: 4, rounds: 40 });
    assert.equal(watches(), 0);
  };
  runAlone(scenario, { wrapper: IN_NAMESPACE });
});

test('changes that overflow the queue of events are all seen', LINUX, async () => {
  const root = largeRoot({ 'a/old': 'before', 'b/gone': 'after' });
  const search = createSearchTextTool({ root });
  await untilIndexed(search);
  const queueLength = Number(fs.readFileSync('/proc/sys/fs/inotify/max_queued_events', 'utf8'));
  // By turns, because the kernel joins equal events.
  for (let at = 0; at <= queueLength; at++)
    fs.chmodSync(join(root, `fill/${at % 2}/${at % 2}`), 0o644);
  fs.writeFileSync(join(root, 'a/old'), 'after!');
  fs.renameSync(join(root, 'b/gone'), join(root, 'a/new'));
  assert.deepEqual(await found(search, 'after'), ['a/new', 'a/old']);
  await untilIndexed(search);
  assert.deepEqual(await found(search, 'after'), ['a/new', 'a/old']);
});

test('a new mount is seen, and a disk of an unknown kind is scanned', NAMESPACES, () => {
  const scenario = async ({ largeRoot, skipsFiles, untilIndexed }) => {
    const root = largeRoot({ 'disk/hidden': 'needle', bound: 'nothing' });
    const search = createSearchTextTool({ root });
    await untilIndexed(search);
    execFileSync('mount', ['-t', 'ramfs', 'none', join(root, 'disk')]);
    fs.writeFileSync(join(root, 'disk/shown'), 'needle');
    execFileSync('mount', ['--bind', join(root, 'disk/shown'), join(root, 'bound')]);
    assert.deepEqual(await found(search, 'needle'), ['bound', 'disk/shown']);
    fs.cpSync(join(root, 'fill'), join(root, 'disk/fill'), { recursive: true });
    for (let round = 0; round < 10; round++) {
      assert.equal(await skipsFiles(search), false);
      await sleep(50);
    }
    execFileSync('umount', [join(root, 'bound'), join(root, 'disk')]);
    assert.deepEqual(await found(search, 'needle'), ['disk/hidden']);
  };
  runAlone(scenario, { wrapper: IN_NAMESPACE });
});

test('a match at the edge of a block, or of a piece of a long line, is found', LINUX, async () => {
  const files = {};
  for (let shift = -2; shift < 16; shift++) {
    // Text is divided evenly, so this has pieces of exactly 32 KiB.
    const around = (filler, end = '') =>
      `${filler.repeat(32_768 - shift)}needle_in_it`.padEnd(4 * 32_768 - end.length, filler) + end;
    files[`spaced/${shift}`] = `first\n${around(' ', 'needle_in_it\r\nlast')}`;
    files[`solid/${shift}`] = around('x');
    const lines = Array.from({ length: 900 }, (_, at) => `${at}`.padEnd(99, '.'));
    files[`lines/${shift}`] = lines.with(293 + shift, 'needle_in_it').join('\n');
  }
  const options = { root: largeRoot(files), maxOutputBytes: 1e7 };
  const [indexed, plain] = [true, false].map((index) =>
    createSearchTextTool({ ...options, index }),
  );
  await sleep(60);
  await untilIndexed(indexed);
  for (const query of ['needle_in_it', '\\w*needle_\\w+', 'first|.*in_it', '\\bneedle_in_it\\b']) {
    for (const context of [0, 2]) {
      const input = { query, context, regex: true };
      const expected = await plain.execute(input);
      assert.ok(expected.matches.length >= 36);
      assert.deepEqual(await indexed.execute(input), expected);
    }
  }
});

test('a root that is replaced from above is read anew', LINUX, async () => {
  const [first, second] = ['one', 'two'].map((name) => largeRoot({ [`fill/${name}`]: 'needle' }));
  const search = createSearchTextTool({ root: join(first, 'fill') });
  await untilIndexed(search);
  fs.renameSync(first, `${first}-old`);
  fs.renameSync(second, first);
  assert.deepEqual(await found(search, 'needle'), ['two']);
});

test('a tool keeps to its own policy, whichever built the index', LINUX, async () => {
  const root = largeRoot({ 'vault/a': 'needle', '.env': 'needle', b: 'needle' });
  const open = createSearchTextTool({ root, allow: ['.env'] });
  await untilIndexed(open);
  assert.deepEqual(await found(open, 'needle'), ['.env', 'b', 'vault/a']);
  assert.deepEqual(await found(createSearchTextTool({ root, deny: ['vault'] }), 'needle'), ['b']);
});

test('only a large root that is searched again gets an index', LINUX, () => {
  runAlone(async ({ largeRoot, untilIndexed, watches }) => {
    const root = largeRoot();
    const small = createSearchTextTool({ root: join(root, 'fill/0') });
    const off = codingToolkit({ root, index: false }).tools;
    for (let round = 0; round < 3; round++) {
      await found(small, 'needle');
      await found(off.search_text, 'needle');
      await off.list_files.execute({ recursive: true });
    }
    await found(createSearchTextTool({ root }), 'one|call\\|three scans');
    await sleep(200);
    assert.equal(watches(), 0);
    await untilIndexed(createSearchTextTool({ root }));
  });
  assert.ok(fileToolkit({ index: false }) && codingToolkit({ index: true }));
});

test('past the cap, the root used longest ago loses its index', LINUX, () => {
  const scenario = async ({ largeRoot, skipsFiles, untilIndexed, watches }) => {
    const [a, b, c] = [1, 2, 3].map(() => createSearchTextTool({ root: largeRoot() }));
    for (const search of [a, b, a, c]) await untilIndexed(search);
    assert.ok(watches() <= 5000);
    assert.deepEqual([await skipsFiles(a), await skipsFiles(b)], [true, false]);
  };
  runAlone(scenario, { env: { TOOLBOX_INDEX_WATCHES: '5000' } });
});

test('a few large files earn an index, and one huge file does not', LINUX, () => {
  const scenario = async ({ watches }) => {
    const { scratch } = await import('./__test__/support/index.js');
    const text = 'some words\n'.repeat(100_000);
    const bytesRead = () => Number(fs.readFileSync('/proc/self/io', 'utf8').match(/\d+/)[0]);
    const huge = createSearchTextTool({ root: scratch({ huge: text.repeat(20) }) });
    for (let call = 0; call < 5; call++) await found(huge, 'needle');
    await sleep(100);
    assert.equal(watches(), 0);

    const files = Array.from({ length: 20 }, (_, at) => [at, at ? text : `${text}needle\n`]);
    const search = createSearchTextTool({ root: scratch(Object.fromEntries(files)) });
    for (let tries = 0, bytes = Infinity; bytes > text.length; tries++) {
      assert.ok(tries < 1000, 'the index never came');
      await sleep(25);
      const before = bytesRead();
      const { matches } = await search.execute({ query: 'needle' });
      assert.deepEqual(matches, [{ path: '0', line: 100_001, preview: 'needle' }]);
      bytes = bytesRead() - before;
    }
  };
  runAlone(scenario);
});
