// Timing for the suites: the contenders take turns in one process, and each gets its median.

import { setImmediate } from 'node:timers/promises';

/** How often noise alone may put a row below its floor. */
const FALSE_ALARMS = 0.02;

/**
 * @param {Record<string, () => Promise<unknown>>} contenders
 * @param {{ rounds: number, calls?: number }} plan `calls` is how many a contender makes in a turn.
 * @returns {Promise<Record<string, any>>} The median milliseconds of one call, by contender.
 *   `turns` has each contender's median of each round.
 */
export async function race(contenders, { rounds, calls = 1 }) {
  const order = Object.keys(contenders);
  const turns = Object.fromEntries(order.map((name) => [name, []]));
  for (let round = -Math.ceil(rounds / 5); round < rounds; round++) {
    for (const name of order) {
      const times = [];
      for (let call = 0; call < calls; call++) {
        const start = performance.now();
        await contenders[name]();
        times.push(performance.now() - start);
      }
      if (round >= 0) turns[name].push(median(times));
      // An addon's finalizers wait for the event loop, and would run in the next contender's time.
      await setImmediate();
    }
    // Whoever goes second inherits the other's garbage and caches.
    order.reverse();
  }
  return { ...Object.fromEntries(order.map((name) => [name, median(turns[name])])), turns };
}

/** @param {number[]} values */
export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/**
 * @typedef {object} Row
 * @property {string} work
 * @property {string} [peer]
 * @property {string} result
 * @property {string} [floor] A row without a floor is only reported, and cannot fail the run.
 * @property {string} [goal]
 * @property {boolean | 'unsure' | undefined} holds Undefined if the row did not run, or has no floor.
 * @property {number} [ratio]
 */

/** @typedef {{ ours: number, theirs: number, turns?: Record<string, number[]> }} Times */

/**
 * A row that compares two times.
 * @param {Times & { work: string, peer: string, floor?: number, goal?: number }} row
 * @returns {Row}
 */
export function speedRow({ work, peer, floor, goal, ...times }) {
  const { ours, theirs } = times;
  const digits = theirs / ours < 2 ? 2 : 1;
  // Rounded down, so that a figure never reads as a floor that it misses.
  const ratio = Math.floor((10 ** digits * theirs) / ours) / 10 ** digits;
  const time = (/** @type {number} */ ms) => `${Number(ms.toPrecision(3))} ms`;
  return {
    work,
    peer,
    result: `${ratio.toFixed(digits)}× (${time(ours)} against ${time(theirs)})`,
    floor: floor ? `${floor}×` : undefined,
    goal: goal ? `${goal}×` : '',
    holds: floor ? reaches(floor, times) : undefined,
    ratio,
  };
}

/**
 * Whether we are `floor` times as fast. Two medians that lie close to that differ from run to run,
 * so a miss counts only if more rounds show it than chance would explain: the sign test.
 * @param {number} floor @param {Times} times @returns {boolean | 'unsure'}
 */
export function reaches(floor, { ours, theirs, turns }) {
  if (theirs / ours >= floor) return true;
  // With too few rounds, not even a miss in every one would count.
  if (!turns || chanceOfAtMost(0, turns.ours.length) > FALSE_ALARMS) return false;
  const reached = turns.ours.filter((time, round) => turns.theirs[round] / time >= floor);
  return chanceOfAtMost(reached.length, turns.ours.length) > FALSE_ALARMS && 'unsure';
}

/** Of heads in so many tosses of a coin. @param {number} heads @param {number} tosses */
function chanceOfAtMost(heads, tosses) {
  let [ways, sum] = [1, 0];
  for (let count = 0; count <= heads; count++) {
    sum += ways;
    ways *= (tosses - count) / (count + 1);
  }
  return sum / 2 ** tosses;
}
