// Runs a load beside other users' work, and tells what the process took and how they were served.

import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codingToolkit, readFile } from 'toolbox-native';
import { docx, paragraph } from '../../__test__/support/documents.js';
import { scratch } from '../../__test__/support/index.js';
import { NEEDLE, sourceTree } from '../../bench/trees.js';
import { slowSession } from './remote.js';

/** Long enough for a whole queue to be served. */
export const PATIENT = { timeoutMs: 200_000 };

const status = (name) =>
  Number(new RegExp(`${name}:\\s*(\\d+)`).exec(readFileSync('/proc/self/status', 'utf8'))[1]);

export const megabytes = () => Math.round(status('VmRSS') / 1000);

export const times = (count, call) => Promise.all(Array.from({ length: count }, (_, n) => call(n)));

/** Waits until `holds`, for some sweeps at most. */
export async function eventually(holds, problem) {
  for (let tries = 0; !(await holds()); tries++) {
    assert.ok(tries < 160, problem());
    await sleep(250);
  }
}

/** What the other users do, again and again: a job, an indexed search, a document, a session's read. */
function otherWork() {
  const root = scratch();
  sourceTree(join(root, 'tree'), 2100, 500);
  const { tools } = codingToolkit({ root });
  const remote = slowSession(20);
  return [
    async () => {
      const command = 'seq 30000; sleep 60';
      const { jobId } = await tools.run_command.execute({ command, background: true });
      await tools.job.execute({ operation: 'stop', jobId });
    },
    async () => assert.ok((await tools.search_text.execute({ query: NEEDLE })).matches.length > 0),
    async (round) => {
      writeFileSync(join(root, 'a.docx'), docx(paragraph(`Round ${round}`).repeat(200)));
      const { content } = await tools.read_file.execute({ path: 'a.docx' });
      assert.ok(content.startsWith(`Round ${round}\n`));
    },
    async () => assert.equal(await remote.read(), 'x'),
  ];
}

export async function measure(load, maxThreads = 100) {
  const read = readFile({ root: scratch({ byte: 'x' }) });
  const [waits, others] = [[], otherWork()];
  let [isOver, threads] = [false, 0];
  const repeat = async (pause, work) => {
    for (let round = 0; !isOver; round++) await work(round).then(() => sleep(pause));
  };
  const timedRead = async () => {
    const start = performance.now();
    assert.equal((await read.execute({ path: 'byte' })).content, 'x');
    waits.push(performance.now() - start);
    threads = Math.max(threads, status('Threads'));
  };
  // What only a process's first command or document costs is no effect of the load.
  for (const work of others) await work(0);
  const start = performance.now();
  // The burst is made first, as the time that JavaScript takes to make it is the host's own.
  const loaded = load().finally(() => {
    isOver = true;
  });
  await Promise.all([loaded, repeat(2, timedRead), ...others.map((work) => repeat(100, work))]);
  const p99 = waits.sort((a, b) => a - b)[Math.floor(waits.length * 0.99)];
  const peak = Math.round(status('VmHWM') / 1000);
  const seconds = ((performance.now() - start) / 1000).toFixed(1);
  console.log(
    `${seconds} s, at most ${peak} MB and ${threads} threads. ` +
      `Another root's ${waits.length} reads: ${p99.toFixed(1)} ms at the 99th percentile`,
  );
  assert.ok(threads < maxThreads, 'waiting calls hold threads');
  return { peak, p99 };
}
