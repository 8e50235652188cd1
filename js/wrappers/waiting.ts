// Waits that an abort ends at once. A timer lives no longer than the call that waits for it.

import { untilAborted } from '../binding/abort.js';

/** A timer fires at once when asked for more. */
export const MAX_TIMER_MS: number = 2 ** 31 - 1;

export async function sleep(ms: number, signal: AbortSignal | undefined): Promise<void> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const elapsed = new Promise((resolve) => {
    timer = setTimeout(resolve, Math.min(ms, MAX_TIMER_MS));
  });
  await untilAborted(elapsed, signal).finally(() => clearTimeout(timer));
}
