// Hands results back a few at a time. When hundreds of calls end at once, running all that waits on
// them in one turn of the event loop would hold up the server's timers and sockets.

import { setImmediate } from 'node:timers';

const RESULTS_PER_TURN = 6;

/** By tool, in the order of their turns, so that one root's burst does not hold up another's call. */
const waiting: Map<object, (() => void)[]> = new Map();
let delivered = 0;
let running = 0;

/** Settles as `call` does, in a turn of the event loop that has room for it. */
export async function inTurn<T>(tool: object, call: Promise<T>): Promise<T> {
  running++;
  try {
    return await call;
  } finally {
    // A lone call is no burst, and is spared the cost of counting turns.
    if (--running > 0 || delivered > 0) await awaitTurn(tool);
  }
}

/** Gives a promise only when this turn has had its share of results. */
function awaitTurn(tool: object): Promise<void> | undefined {
  if (delivered >= RESULTS_PER_TURN) {
    const queue = waiting.get(tool) ?? [];
    waiting.set(tool, queue);
    return new Promise((resume) => queue.push(resume));
  }
  if (delivered++ === 0) setImmediate(nextTurn);
  return undefined;
}

function nextTurn(): void {
  delivered = 0;
  // A tool that has more results goes to the back, where this loop meets it again.
  for (const [tool, queue] of waiting) {
    queue.shift()?.();
    waiting.delete(tool);
    if (queue.length > 0) waiting.set(tool, queue);
    if (++delivered === RESULTS_PER_TURN) break;
  }
  if (delivered > 0) setImmediate(nextTurn);
}
