// Hands results back a few at a time. When hundreds of calls end at once, running all that waits on
// them in one turn of the event loop would hold up the server's timers and sockets.

import { setImmediate } from 'node:timers';

const RESULTS_PER_TURN = 6;

const waiting: (() => void)[] = [];
let delivered = 0;

/** Gives a promise only when this turn of the event loop has had its share of results. */
export function awaitTurn(): Promise<void> | undefined {
  if (delivered >= RESULTS_PER_TURN) return new Promise((resume) => waiting.push(resume));
  if (delivered++ === 0) setImmediate(nextTurn);
  return undefined;
}

function nextTurn(): void {
  const due = waiting.splice(0, RESULTS_PER_TURN);
  delivered = due.length;
  if (delivered > 0) setImmediate(nextTurn);
  for (const resume of due) resume();
}
