import { checkAllOptions, FUNCTION } from './options.js';
import type { AnyTool, InputOf, ResultOf, Wrapped } from './types.js';
import { handling, unwrap, watch, wrap } from './wrap.js';

export interface LoggedOptions<T = AnyTool> {
  /** Called after each call that succeeds. For a streaming tool, with the last item. */
  logFn: (params: InputOf<T>, result: ResultOf<T>) => unknown;
  /** Called after each call that throws, or is aborted. */
  onError?: ((params: InputOf<T>, error: unknown) => unknown) | undefined;
}

/** Reports each call. The call neither waits for a logger nor fails with it. */
export function logged<T extends AnyTool>(tool: T, options: NoInfer<LoggedOptions<T>>): Wrapped<T> {
  const inner = unwrap(tool);
  checkAllOptions(options, { logFn: FUNCTION, onError: FUNCTION }, ['logFn']);
  const { logFn, onError } = options;
  const report = (outcome: Promise<unknown>, input: unknown): Promise<unknown> =>
    watch(
      outcome,
      (result) => quietly(() => logFn(input as InputOf<T>, result as ResultOf<T>)),
      (error) => {
        quietly(() => onError?.(input as InputOf<T>, error));
        throw error;
      },
    );
  return wrap(handling(inner, report));
}

async function quietly(log: () => unknown): Promise<void> {
  try {
    await log();
  } catch {
    // The logger is the place where this would have been reported.
  }
}
