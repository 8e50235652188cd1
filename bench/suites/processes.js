// Starting a program, in a small host and in a large one, and capturing a flood of output.

import assert from 'node:assert/strict';
import spawn from 'nano-spawn';
import { createSubprocessTool } from '../../index.js';
import { race, speedRow } from '../measure.js';

/** @typedef {import('../measure.js').Row} Row */

const GB = 2 ** 30;
const MAX_GROWTH_MB = 32;

/** @param {string} cwd @returns {Promise<Row[]>} */
export default async function processes(cwd) {
  const small = await starting(cwd, 'Run `true`', { open: [2.5, 5], confined: [1, 2.5] }, 20);
  const flood = await capturing(cwd);
  const ballast = Buffer.alloc(GB, 1);
  const work = 'Run `true` in a host that holds 1 GB';
  const large = await starting(cwd, work, { open: [10, 40], confined: [10, 40] }, 5);
  assert.equal(ballast.at(-1), 1);
  return [...small, ...large, flood];
}

/**
 * @param {string} cwd
 * @param {string} work
 * @param {Record<'open' | 'confined', [floor: number, goal: number]>} targets
 * @param {number} rounds
 * @returns {Promise<Row[]>}
 */
async function starting(cwd, work, targets, rounds) {
  const ours = (/** @type {false | 'auto'} */ sandbox) => {
    const tool = createSubprocessTool({ cwd, sandbox });
    return async () => {
      const result = await tool.execute({ command: 'true', args: [] });
      assert.equal(result.exitCode, 0);
      return result;
    };
  };
  const contenders = {
    open: ours(false),
    confined: ours('auto'),
    peer: () => spawn('true', { cwd }),
  };
  // Long turns, because the peer's fork slows the next ten calls of whoever comes after it.
  const times = await race(contenders, { rounds, calls: 50 });
  const row = (/** @type {'open' | 'confined'} */ kind, /** @type {string} */ label) => {
    const [floor, goal] = targets[kind];
    const timing = { ours: times[kind], theirs: times.peer };
    return speedRow({ work: `${work}, ${label}`, peer: 'nano-spawn', ...timing, floor, goal });
  };
  const { sandboxed } = await contenders.confined();
  const absent = sandboxed ? {} : { result: 'no sandbox here', holds: undefined, ratio: undefined };
  return [row('open', 'no sandbox'), { ...row('confined', 'in the sandbox'), ...absent }];
}

/** @param {string} cwd @returns {Promise<Row>} */
async function capturing(cwd) {
  const tool = createSubprocessTool({ cwd, sandbox: 'auto' });
  const before = process.memoryUsage.rss();
  let peak = before;
  const sampler = setInterval(() => {
    peak = Math.max(peak, process.memoryUsage.rss());
  }, 5);
  const { stdout, durationMs } = await tool.execute({ command: `yes | head -c ${GB}; echo end` });
  clearInterval(sampler);
  assert.match(stdout, /^y\n[\s\S]* 107\d{7} bytes left out [\s\S]*y\nend\n$/);
  const growth = (peak - before) / 2 ** 20;
  return {
    work: 'Capture a command that prints 1 GB',
    result: `${growth.toFixed(1)} MB more memory, in ${durationMs} ms`,
    floor: `under ${MAX_GROWTH_MB} MB`,
    holds: growth < MAX_GROWTH_MB,
  };
}
