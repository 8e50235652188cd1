import { deriveCall } from '../binding/by-call.js';
import { callerOf, invalidOptions, isText } from '../binding/options.js';
import type { CallOptions } from '../types.js';
import { decode, digest } from './encoding.js';
import { Flight, type Snapshot } from './flight.js';
import { labelOf } from './label.js';
import { COUNT, checkAllOptions, DURATION, FUNCTION, partitionOf, STORE } from './options.js';
import { memoryStore, type Store } from './store.js';
import type { AnyTool, Key, Wrapped } from './types.js';
import { type Run, unwrap, wrap } from './wrap.js';

export interface CachedOptions<T = AnyTool> {
  /** How long a result is kept, in milliseconds. Default: 300,000. */
  ttl?: number | undefined;
  /** The most results that are kept. The least recently used goes first. Default: 100. */
  maxSize?: number | undefined;
  /** Calls share a result only if this gives the same string. It stands in for the context. */
  key?: Key<T> | undefined;
  /** Shares the cache between processes. Default: this wrapper's memory. */
  store?: Store | undefined;
}

/** Answers a repeated call with a copy of the earlier result. */
export function cached<T extends AnyTool>(
  tool: T,
  options: NoInfer<CachedOptions<T>> = {},
): Wrapped<T> {
  const inner = unwrap(tool);
  checkAllOptions(options, { ttl: DURATION, maxSize: COUNT, key: FUNCTION, store: STORE });
  const { ttl = 300_000, maxSize = 100, key, store = memoryStore() } = options;
  const { hasEffects, ignoresContext } = inner.traits;
  if (hasEffects) throw invalidOptions('a tool that writes or holds state cannot be cached');
  if (options.store && !key && !ignoresContext) {
    throw invalidOptions(
      "`store` needs `key`, as this tool's result may depend on who calls it. " +
        "Return the user's id, or a constant if everyone may share results",
    );
  }
  if (options.store && ![inner.properties.name, inner.properties.description].some(isText)) {
    throw invalidOptions(
      '`store` needs a tool with a `name` or a `description`, to tell its results from those of others',
    );
  }
  const labelFor = labelOf(inner);
  const flights: Map<string, Flight> = new Map();

  function idOf(label: unknown, input: unknown, call: CallOptions | undefined): string {
    if (key) return digest(label, partitionOf(key, input, call), input);
    if (ignoresContext) return digest(label, null, input);
    return digest(label, callerOf(call), input);
  }

  function start(id: string, input: unknown, options: CallOptions | undefined): Flight {
    let shouldStore = false;
    const flight: Flight = new Flight({
      options,
      async run(call) {
        try {
          const found = store.get(id);
          const text = found instanceof Promise ? await found : found;
          shouldStore = true;
          if (typeof text === 'string') {
            const result = decode(text);
            shouldStore = false;
            return result;
          }
        } catch {
          // The tool can answer. A store that is down is not waited for a second time.
        }
        call?.abortSignal?.throwIfAborted();
        return inner.run(input, call);
      },
      async keep({ value, text }: Snapshot) {
        if (!shouldStore || text === undefined || Object(value).error != null) return;
        try {
          await store.set(id, text, { ttl, maxSize });
        } catch {
          // The result is good all the same.
        }
      },
      close: () => flights.get(id) === flight && flights.delete(id),
    });
    flights.set(id, flight);
    return flight;
  }

  const run: Run = async (input, given) => {
    given?.abortSignal?.throwIfAborted();
    // The tool must run with the very root, variables and headers that are in the key.
    const call = inner.traits.variesByCall ? deriveCall(given) : given;
    let label = labelFor(call);
    if (inner.traits.variesByCall) {
      label = await Promise.resolve(label).catch(() => undefined);
      // The tool reports this in its own way, which may be as a result.
      if (label === undefined) return inner.run(input, call);
    }
    const id = idOf(label, input, call);
    const flight = flights.get(id);
    if (!flight) return start(id, input, call).lead();
    const { text } = await flight.join(call?.abortSignal);
    // What cannot be copied belongs to the first caller.
    return text === undefined ? inner.run(input, call) : decode(text);
  };
  return wrap({
    ...inner,
    run,
    traits: { ...inner.traits, ignoresContext: ignoresContext && !key },
  });
}
