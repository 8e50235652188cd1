import type { CallOptions, ContextOf, HookOptions, Unchecked } from '../types.js';

/** Any AI SDK tool. `execute` is optional only because the types of `ai` 5 and 6 have it so. */
export interface AnyTool {
  inputSchema?: unknown;
  execute?: ((input: Unchecked, options: Unchecked) => unknown) | undefined;
}

type Execute<T> = T extends { execute?: infer Run }
  ? Extract<Run, (...args: Unchecked) => unknown>
  : never;

type Streamed<Outcome> = Outcome extends AsyncIterable<infer Result> ? Result : never;
type Returned<Outcome> = Outcome extends AsyncIterable<unknown> ? never : Awaited<Outcome>;

/** The input of a tool. */
export type InputOf<T> = Parameters<Execute<T>> extends [] ? unknown : Parameters<Execute<T>>[0];

/** The result of a tool: what its `execute` returns, resolves to or yields. */
export type ResultOf<T> = Returned<ReturnType<Execute<T>>> | Streamed<ReturnType<Execute<T>>>;

/** The call options as a hook gets them, typed by the tool's `contextSchema` if it has one. */
export type HookOptionsOf<T> = HookOptions<
  T extends { contextSchema: infer Schema }
    ? ContextOf<Schema>
    : ContextIn<Parameters<Execute<T>>[1]>
>;

/** The tools of `ai` 7 show it here, as a record of anything if they have no schema. */
type ContextIn<Options> = Options extends { context: infer Context }
  ? string extends keyof Context
    ? Unchecked
    : Context
  : Unchecked;

/** Partitions a wrapper's state, for example by user. */
export type Key<T> = (input: InputOf<T>, options: HookOptionsOf<T>) => string;

type Delivered<Outcome, Result> = 0 extends 1 & Outcome
  ? Promise<Result>
  : Outcome extends AsyncIterable<unknown>
    ? AsyncIterable<Result>
    : Promise<Result>;

type Arguments<T> =
  Parameters<Execute<T>> extends [unknown, unknown]
    ? Parameters<Execute<T>>
    : [input: InputOf<T>, options?: CallOptions];

/** The tool `T` without its call signature, and with an `execute` that is always asynchronous. */
export type Wrapped<T, Result = ResultOf<T>, Replaced extends string = never> = T extends {
  execute?: never;
}
  ? never
  : Omit<T, 'execute' | Replaced> & {
      execute: (...args: Arguments<T>) => Delivered<ReturnType<Execute<T>>, Result>;
    };
