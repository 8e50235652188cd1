import { untilAborted } from '../binding/abort.js';
import { messageOf, ToolError } from '../binding/error.js';
import { hookOptions } from '../binding/options.js';
import { isOwnSchema, validate } from './foreign-schema.js';
import { checkAllOptions, FUNCTION } from './options.js';
import type { AnyTool, HookOptionsOf, InputOf, Wrapped } from './types.js';
import { type Run, unwrap, wrap } from './wrap.js';

export interface GuardedOptions<T = AnyTool> {
  /** Refuses the call by returning `false`, or by throwing an error that the model will read. */
  onBeforeCall: (input: InputOf<T>, options: HookOptionsOf<T>) => unknown;
}

/** Asks a hook before each call. Unlike a question to a person, it works on every host. */
export function guarded<T extends AnyTool>(
  tool: T,
  options: NoInfer<GuardedOptions<T>>,
): Wrapped<T> {
  const inner = unwrap(tool);
  checkAllOptions(options, { onBeforeCall: FUNCTION }, ['onBeforeCall']);
  const { onBeforeCall } = options;
  const schema = inner.properties.inputSchema;
  const run: Run = async (input, call) => {
    const signal = call?.abortSignal;
    signal?.throwIfAborted();
    // The hook must judge what the tool will act on: to a built-in tool, "true" is true.
    const meant = isOwnSchema(schema) ? await validate(schema, input) : input;
    let verdict: unknown;
    try {
      verdict = onBeforeCall(meant as InputOf<T>, hookOptions(call) as HookOptionsOf<T>);
      if (Object(verdict) === verdict) verdict = await untilAborted(verdict, signal);
    } catch (cause) {
      signal?.throwIfAborted();
      throw new ToolError('denied', `The call was denied: ${messageOf(cause)}`, { cause });
    }
    if (verdict === false) {
      const advice = 'Do not repeat it: find another way, or tell the user';
      throw new ToolError('denied', `The call was denied. ${advice}.`);
    }
    return inner.run(input, call);
  };
  // A cache around this must not hand one caller's result to another that the hook would refuse.
  return wrap({ ...inner, run, traits: { ...inner.traits, ignoresContext: false } });
}
