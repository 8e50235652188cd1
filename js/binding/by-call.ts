// Options that may be functions of the call options, so that one tool serves many users.

import { SESSION } from '../sessions/option.js';
import type { CallOptions, HookOptions } from '../types.js';
import { untilAborted } from './abort.js';
import { ToolError } from './error.js';
import { isFromProgram, programCalls } from './history.js';
import { hookOptions, invalidOptions, isRecord, type Rule, TEXT } from './options.js';

/** What the functions gave for one call, by option. */
export type Values = Readonly<Record<string, unknown>>;

type Source = (options: HookOptions) => unknown;

/** A missing value would leave the server's own variable in effect, or send no credential. */
const STRINGS: Rule = [
  'a plain object whose values are all strings',
  (value) => isRecord(value) && Object.values(value).every((item) => typeof item === 'string'),
];

/** A `standIn` takes the function's place while the other options are checked. No call uses it. */
const OPTIONS: Readonly<Record<string, { rule: Rule; standIn: unknown }>> = {
  root: { rule: TEXT, standIn: '.' },
  cwd: { rule: TEXT, standIn: '.' },
  env: { rule: STRINGS, standIn: {} },
  headers: { rule: STRINGS, standIn: {} },
  session: { rule: SESSION, standIn: undefined },
};

/** By call options: the values that a wrapper has relied on, and that the tool must so use. */
const pins: WeakMap<object, Map<ByCall, Values>> = new WeakMap();

/** The options of one tool that are functions. */
export class ByCall {
  readonly standIns: Values;
  readonly #sources: readonly [string, Source][];

  /** Gives nothing if no option is a function. */
  static of(options: Values): ByCall | undefined {
    const sources = Object.entries(options).filter(
      ([name, value]) => typeof value === 'function' && Object.hasOwn(OPTIONS, name),
    );
    if (sources.length === 0) return undefined;
    if ('root' in options && 'cwd' in options && options.root !== options.cwd) {
      throw invalidOptions('give `root` or `cwd`, not both');
    }
    return new ByCall(sources as [string, Source][]);
  }

  private constructor(sources: [string, Source][]) {
    this.#sources = sources;
    this.standIns = Object.fromEntries(sources.map(([name]) => [name, OPTIONS[name]?.standIn]));
  }

  /** A promise only if a function gives one, so that calls otherwise start in their order. */
  resolve(call: CallOptions | undefined): Values | Promise<Values> {
    const pinned = call && pins.get(call)?.get(this);
    if (pinned) return pinned;
    const options = hookOptions(call);
    const given = this.#sources.map(([name, source]) => ask(name, source, options));
    const values = (all: unknown[]): Values =>
      Object.fromEntries(this.#sources.map(([name], index) => [name, all[index]]));
    if (!given.some((value) => value instanceof Promise)) return values(given);
    return untilAborted(Promise.all(given).then(values), call?.abortSignal);
  }

  /** Resolves once for `call`, which `deriveCall` has made, and for all that is derived from it. */
  async pin(call: CallOptions | undefined): Promise<Values> {
    const values = await this.resolve(call);
    if (call) pins.get(call)?.set(this, values);
    return values;
  }
}

/** The options that a wrapper hands on. They stand for the same call. */
export function deriveCall(call: CallOptions | undefined, changes?: CallOptions): CallOptions {
  const derived = { ...call, ...changes };
  if (isFromProgram(call)) programCalls.add(derived);
  pins.set(derived, (call && pins.get(call)) ?? new Map());
  return derived;
}

/** A failure comes as a rejection, so that none of another function's goes unhandled. */
function ask(name: string, source: Source, options: HookOptions): unknown {
  const accept = (value: unknown): unknown => {
    const [expected, accepts] = OPTIONS[name]?.rule ?? TEXT;
    if (!accepts(value)) throw invalidOptions(`\`${name}\` must return ${expected}`);
    // A copy, because a server may fill one object for one user after another.
    return OPTIONS[name]?.rule === STRINGS ? { ...(value as object) } : value;
  };
  // The user's own message stays in `cause`: it can hold a secret, and the model has no use for it.
  const fail = (cause: unknown): Promise<never> =>
    Promise.reject(
      cause instanceof ToolError
        ? cause
        : new ToolError('invalid_config', `The \`${name}\` function of this tool threw.`, {
            cause,
          }),
    );
  try {
    const value = source(options);
    const isPromised = typeof Object(value).then === 'function';
    return isPromised ? Promise.resolve(value).then(accept).catch(fail) : accept(value);
  } catch (thrown) {
    return fail(thrown);
  }
}
