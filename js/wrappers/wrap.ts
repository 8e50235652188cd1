// What every wrapper shares: it keeps the tool's properties, and the shape of its `execute`.

import { JUDGED, judge, judgingExecutes } from '../binding/approval.js';
import type { ToolError } from '../binding/error.js';
import type { NativeFacts } from '../binding/native.js';
import { callerOf, invalidOptions } from '../binding/options.js';
import { FACTS, nativeExecutes, nativeSettings, type Settings } from '../binding/tool.js';
import type { CallOptions } from '../types.js';
import { deliver, isStream, noteOutcome, type Shape, shapeOf } from './stream.js';
import type { AnyTool } from './types.js';

/** Gives a result, or a stream whose last item is the result. */
export type Run = (input: unknown, options: CallOptions | undefined) => Promise<unknown>;

export type Refuse = (denial: ToolError, ...call: Parameters<Run>) => Promise<unknown>;

export const reject: Refuse = (denial) => Promise.reject(denial);

/** What wrappers know of a tool. It carries through any depth of wrapping. */
export interface Traits {
  /** Whether it is known to write or to hold state. */
  hasEffects: boolean;
  /** Whether its outcome is known to depend on the call's context only through `settings`. */
  ignoresContext: boolean;
  /** What sets it apart from other tools of its name, for one call. */
  settings: Settings | undefined;
  /** Whether `settings` asks a function of the user's. */
  variesByCall: boolean;
  shape: Shape;
  /** Ends a call that lacks its approval, as the tool would end one that failed. */
  refuse: Refuse;
}

/** A tool as a wrapper sees it. */
export interface Inner {
  properties: Record<PropertyKey, unknown>;
  run: Run;
  traits: Traits;
}

/** By `execute`, so that a spread of a wrapped tool keeps them unless it replaces that. */
const knownTraits: WeakMap<object, Traits> = new WeakMap();

export function unwrap(tool: AnyTool): Inner {
  const execute = tool?.execute;
  if (typeof execute !== 'function') {
    throw invalidOptions('expected a tool, with an `execute` function');
  }
  const properties = propertiesOf(tool);
  const facts = properties[FACTS] as NativeFacts | undefined;
  const known = knownTraits.get(execute);
  const isNative = nativeExecutes.has(execute);
  const settings = facts && nativeSettings.get(facts);
  const variesByCall = facts?.variesByCall === true;
  const traits = known ?? {
    hasEffects: facts !== undefined && (facts.effect !== 'reads' || holdsState(facts)),
    // A user's driver is given the context, and may answer each tenant differently.
    ignoresContext: isNative && facts?.usesCallbacks !== true,
    settings: settings && variesByCall && !isNative ? behindOwnExecute(settings) : settings,
    variesByCall,
    shape: isNative ? { kind: 'promise' } : shapeOf(execute),
    refuse: reject,
  };
  const run: Run = async (input, options) => {
    const outcome = execute.call(judgingExecutes.has(execute) ? JUDGED : tool, input, options);
    if (!known) noteOutcome(traits.shape, outcome);
    return outcome;
  };
  return { properties, run, traits };
}

/** Makes the plain tool that an `Inner` describes. */
export function wrap<T>({ properties, run, traits }: Inner): T {
  // The outermost wrapper judges, so that no cache answers and no limit is spent before that.
  function execute(this: unknown, input: unknown, options?: CallOptions): unknown {
    const start = (denial?: ToolError): Promise<unknown> =>
      denial ? traits.refuse(denial, input, options) : run(input, options);
    return deliver(
      traits.shape,
      () => judge(this, properties.needsApproval, input, options)?.then(start) ?? start(),
    );
  }
  judgingExecutes.add(execute);
  knownTraits.set(execute, traits);
  return { ...properties, execute } as T;
}

/** `inner`, with `handle` around the outcome of each call, a refusal included. */
export function handling(
  inner: Inner,
  handle: (outcome: Promise<unknown>, ...call: Parameters<Run>) => Promise<unknown>,
): Inner {
  const { run, traits } = inner;
  const refuse: Refuse = (denial, ...call) => handle(traits.refuse(denial, ...call), ...call);
  return {
    ...inner,
    run: (...call) => handle(run(...call), ...call),
    traits: { ...traits, refuse },
  };
}

/** Runs `work` and reports how it ended, streamed or not. `failed` rethrows, or gives a result. */
export async function watch(
  work: Promise<unknown>,
  succeeded: (result: unknown) => void,
  failed: (error: unknown) => unknown,
): Promise<unknown> {
  async function* relay(stream: AsyncIterable<unknown>): AsyncGenerator<unknown> {
    let last: unknown;
    try {
      for await (last of stream) yield last;
      succeeded(last);
    } catch (error) {
      yield failed(error);
    }
  }
  return work.then((outcome) => {
    if (isStream(outcome)) return relay(outcome);
    succeeded(outcome);
    return outcome;
  }, failed);
}

/** A user's `execute` may hand the built-in tool another context, and so lead it to another root. */
function behindOwnExecute(settings: Settings): Settings {
  return async (call) => [await settings(call), callerOf(call)];
}

function holdsState({ memory }: NativeFacts): boolean {
  return memory === 'state' || memory === 'files';
}

/** With those of its class, if it has one: losing a `needsApproval` method would be unsafe. */
function propertiesOf(tool: AnyTool): Record<PropertyKey, unknown> {
  const properties: Record<PropertyKey, unknown> = { ...tool };
  if (typeof tool === 'function') return properties;
  for (let parent = Object.getPrototypeOf(tool); parent; parent = Object.getPrototypeOf(parent)) {
    for (const name of Object.getOwnPropertyNames(parent)) {
      if (name in properties) continue;
      const value = Reflect.get(tool, name);
      properties[name] = typeof value === 'function' ? value.bind(tool) : value;
    }
  }
  return properties;
}
