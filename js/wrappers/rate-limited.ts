import { untilAborted } from '../binding/abort.js';
import { ToolError } from '../binding/error.js';
import { BOOLEAN } from '../binding/options.js';
import { digest } from './encoding.js';
import { COUNT, checkAllOptions, DURATION, FUNCTION, partitionOf, STORE } from './options.js';
import { memoryStore, type Store } from './store.js';
import type { AnyTool, Key, Wrapped } from './types.js';
import { sleep } from './waiting.js';
import { type Run, unwrap, wrap } from './wrap.js';

export interface RateLimitedOptions<T = AnyTool> {
  /** The most calls that start in any window. */
  maxCalls: number;
  /** The length of the window, which slides. */
  windowMs: number;
  /** Whether one more call waits its turn. Default: it fails with `rate_limited`. */
  wait?: boolean | undefined;
  /** Gives each of its strings a limit of its own. Default: one limit for all calls. */
  key?: Key<T> | undefined;
  /** Shares the limit between processes. Default: this wrapper's memory. */
  store?: Store | undefined;
}

/** Lets at most `maxCalls` calls start in any `windowMs`. */
export function rateLimited<T extends AnyTool>(
  tool: T,
  options: NoInfer<RateLimitedOptions<T>>,
): Wrapped<T> {
  const inner = unwrap(tool);
  checkAllOptions(
    options,
    { maxCalls: COUNT, windowMs: DURATION, wait: BOOLEAN, key: FUNCTION, store: STORE },
    ['maxCalls', 'windowMs'],
  );
  const { maxCalls, windowMs, wait, key, store = memoryStore() } = options;
  /** By window: settles when the last waiting call has had its turn. */
  const queues: Map<string, Promise<void>> = new Map();

  function take(window: string): number | Promise<number> {
    const delay = store.take(window, { maxCalls, windowMs });
    return typeof delay === 'number' ? delay : delay.catch(storeFailed);
  }

  /** Only the first in line asks the store. If the store fails, the whole line fails with it. */
  function waitInLine(window: string, signal: AbortSignal | undefined): Promise<void> {
    const turn = Promise.resolve(queues.get(window))
      .then(async () => {
        while (!signal?.aborted) {
          const delay = await take(window);
          if (delay === 0) return;
          // An abort is this caller's alone, and must not reach those behind it.
          await sleep(Math.ceil(delay), signal).catch(() => {});
        }
      })
      .finally(() => queues.get(window) === turn && queues.delete(window));
    queues.set(window, turn);
    return untilAborted(turn, signal);
  }

  const run: Run = async (input, call) => {
    const signal = call?.abortSignal;
    signal?.throwIfAborted();
    // With the length, so that a limit a minute and a limit an hour can share a store.
    const window = digest(windowMs, key ? partitionOf(key, input, call) : null);
    const taken = queues.has(window) ? Number.POSITIVE_INFINITY : take(window);
    const delay = typeof taken === 'number' ? taken : await untilAborted(taken, signal);
    if (delay > 0 && !wait) throw limitReached(options, Math.ceil(delay));
    if (delay > 0) await waitInLine(window, signal);
    return inner.run(input, call);
  };
  return wrap({ ...inner, run });
}

function limitReached(
  { maxCalls, windowMs }: Pick<RateLimitedOptions, 'maxCalls' | 'windowMs'>,
  retryAfterMs: number,
): ToolError {
  const limit = `${maxCalls} ${maxCalls === 1 ? 'call' : 'calls'} in ${windowMs / 1000} s`;
  const advice = `Try again in ${Math.ceil(retryAfterMs / 1000)} s, or carry on without it`;
  const message = `This tool is limited to ${limit}. ${advice}.`;
  return new ToolError('rate_limited', message, { retryable: true, retryAfterMs });
}

/** The store's own message stays in `cause`: it can name a host, and the model has no use for it. */
function storeFailed(cause: unknown): never {
  const message = "This tool's rate limit cannot be checked, so it was not run. Try again later.";
  throw new ToolError('unavailable', message, { retryable: true, cause });
}
