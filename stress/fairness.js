// Small calls are not stuck behind large searches, and an aborted search lets go of the CPU.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSearchTextTool, listFiles, readFile } from 'toolbox-native';
import { scratch } from '../__test__/support/index.js';
import { sourceText, sourceTree } from '../bench/trees.js';

const root = scratch({ 'small/a.ts': sourceText(0, 10_000) });
sourceTree(join(root, 'tree'), 10_000, 10_000);
const prose = 'alpha béta gamma\n'.repeat(60_000);
writeFileSync(join(root, 'streamed.log'), prose.repeat(200));
writeFileSync(join(root, 'held.log'), prose.repeat(3));

const search = createSearchTextTool({ root, timeoutMs: 300_000, index: false });
/** No literal helps the engine here, so it is as slow as a search gets. */
const SLOW = { query: '\\b\\w{12}\\s\\w{12}\\b', regex: true };

function startSearches(count, input) {
  const controller = new AbortController();
  const options = { abortSignal: controller.signal };
  const calls = Array.from({ length: count }, () => search.execute({ ...SLOW, ...input }, options));
  const settled = Promise.allSettled(calls);
  return async () => {
    const start = performance.now();
    controller.abort();
    const stopped = (await settled).filter(({ reason }) => reason?.name === 'AbortError');
    // Searches queue, so the first few may be done by now.
    assert.ok(stopped.length > count / 2, 'the searches ended before their abort');
    return performance.now() - start;
  };
}

for (const [path, count] of [
  ['tree', 100],
  ['streamed.log', 50],
]) {
  const stop = startSearches(count, { path });
  await sleep(1500);
  for (const [tool, input] of [
    [readFile({ root }), { path: 'small/a.ts' }],
    [listFiles({ root }), { path: 'small' }],
  ]) {
    const times = [];
    for (let call = 0; call < 200; call++) {
      const start = performance.now();
      await tool.execute(input);
      times.push(performance.now() - start);
    }
    const p99 = times.sort((a, b) => a - b)[197];
    console.log(
      `${tool.name} beside ${count} searches of ${path}: ${p99.toFixed(1)} ms at the 99th percentile`,
    );
    assert.ok(p99 < 20, 'a small call was stuck');
  }
  await stop();
}

for (const input of [
  { path: 'tree', query: '\\b\\w{12}\\s*\\W{9}\\w{12}\\b' },
  { path: 'streamed.log' },
  { path: 'held.log' },
]) {
  const stop = startSearches(1, input);
  await sleep(20);
  const milliseconds = await stop();
  const before = process.cpuUsage();
  await sleep(200);
  const { user, system } = process.cpuUsage(before);
  const busy = (user + system) / 1000;
  console.log(
    `An aborted search of ${input.path} stopped in ${milliseconds.toFixed(1)} ms, then used ${busy.toFixed(1)} ms of CPU`,
  );
  assert.ok(milliseconds < 100 && busy < 20, 'an aborted search kept working');
}
