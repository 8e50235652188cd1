// One call of a tool: gathers what the addon needs of its options, and waits for the result.

import { SessionLine } from '../sessions/line.js';
import type { Session } from '../sessions/types.js';
import type { CallOptions, Scope } from '../types.js';
import { onAbort } from './abort.js';
import type { ByCall, Values } from './by-call.js';
import { CallbackRunner, type Callbacks } from './callbacks.js';
import { describeCaller } from './caller.js';
import { conversationFor, scopeName } from './conversation.js';
import { readEnvironment } from './environment.js';
import { fromNative } from './error.js';
import { readHistory } from './history.js';
import type { Instances } from './instances.js';
import { parseResult, serializeInput } from './json.js';
import { rememberHost } from './model-output.js';
import { type NativeCallbacks, type NativeFacts, native } from './native.js';
import { inTurn } from './turns.js';

/** What the calls of one tool share. */
export interface Bound {
  instances: Instances;
  byCall: ByCall | undefined;
  facts: NativeFacts;
  scope: Scope | undefined;
  callbacks: Callbacks | undefined;
  sessionFor: SessionFinder;
}

export type SessionFinder = (call: CallOptions | undefined, values?: Values) => Session | undefined;

export async function execute(
  { instances, byCall, facts, scope, callbacks, sessionFor }: Bound,
  input: unknown,
  options: CallOptions | undefined,
  { updates, preview }: { updates?: NativeCallbacks; preview?: boolean } = {},
): Promise<unknown> {
  const signal = options?.abortSignal;
  signal?.throwIfAborted();
  const json = serializeInput(input);
  const named =
    facts.memory === 'none' || scope === undefined ? undefined : scopeName(scope, options);
  const needsCaller = facts.memory === 'jobs' || (facts.memory === 'files' && named !== undefined);
  const caller = needsCaller ? describeCaller(input, options, named) : undefined;
  const conversation = conversationFor(facts, input, options, named);
  const history = facts.readsHistory ? readHistory(options) : undefined;
  const resolved = byCall?.resolve(options);
  const values: Values | undefined = resolved instanceof Promise ? await resolved : resolved;
  signal?.throwIfAborted();
  const session = sessionFor(options, values);
  const tool = instances.for(values && { ...values, session: undefined });
  // Reading the variables would double the time of a small read, and only a `~` needs them.
  const needsHome = facts.takesRoot && json.includes('"~');
  const env = facts.readsEnv || needsHome ? readEnvironment() : undefined;
  const handle = signal ? new native.NativeAbort() : undefined;
  const release = signal && onAbort(signal, () => handle?.abort());
  const runner = callbacks && new CallbackRunner(callbacks, options);
  const line = session && new SessionLine(session, facts.name, input);
  try {
    // Awaited even after an abort, so that no write or command goes on once the caller hears.
    const result = await inTurn(
      tool,
      tool.call(
        { input: json, env, history, caller, preview },
        conversation,
        handle,
        runner?.line,
        updates,
        line?.handle,
      ),
    );
    signal?.throwIfAborted();
    return rememberHost(parseResult(result), options);
  } catch (thrown) {
    const error = signal?.aborted ? signal.reason : (runner?.failure ?? fromNative(thrown));
    runner?.interrupt(error);
    throw error;
  } finally {
    release?.();
    runner?.close();
    line?.endCall();
  }
}
