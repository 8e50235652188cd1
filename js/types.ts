import type { ToolLimits } from './generated.js';
import type { Session } from './sessions/types.js';

/** `any`, where no narrower type fits every major of the AI SDK without importing it. */
// biome-ignore lint/suspicious/noExplicitAny: the SDK's schema type has a private symbol for a key
export type Unchecked = any;

/** The second argument of `execute`, as any major of the AI SDK passes it. */
export interface CallOptions {
  toolCallId?: string | undefined;
  abortSignal?: AbortSignal | undefined;
  messages?: readonly unknown[] | undefined;
  context?: unknown;
  experimental_context?: unknown;
  /** The sandbox that the file and command tools work in, unless they have the option `session`. */
  experimental_sandbox?: unknown;
}

/** The call options that hooks get: `context` is set on every major of the AI SDK. */
export interface HookOptions<Context = Unchecked> extends CallOptions {
  context: Context;
  /** What Mastra gives in place of a context. */
  requestContext?: Unchecked;
}

export type Effect = 'reads' | 'writes' | 'destroys';

/** The AI SDK's `toModelOutput`, whose argument and result differ between majors. */
export type ModelOutput = (argument: Unchecked) => Unchecked;

/** A plain AI SDK tool. */
export interface Tool<Input = Unchecked, Result = Unchecked> {
  name: string;
  description: string;
  inputSchema: Unchecked;
  /** The same object as `inputSchema`. */
  parameters: Unchecked;
  strict?: boolean;
  needsApproval?: Unchecked;
  /** The most that a call can do to the world. */
  effect?: Effect;
  execute: (input: Input, options?: CallOptions) => Promise<Result>;
}

/** A tool of this package. */
export interface BuiltInTool<Input = Unchecked, Result = Unchecked> extends Tool<Input, Result> {
  effect: Effect;
  /** A result as compact text for a model. It may come from a stored chat. */
  toText: (result: Result) => string;
  toModelOutput: ModelOutput;
}

/** What a call would change. */
export interface Preview {
  /** A unified diff. It is empty if nothing would change. */
  diff: string;
  /** Present if the change is larger than the diff, which then says so too. */
  truncated?: true;
}

/** A tool that changes files. */
export interface Previewing<Input = Unchecked> {
  /** Changes nothing, and fails where `execute` with the same arguments would be refused. */
  preview: (input: Input, options?: CallOptions) => Promise<Preview>;
}

/** The type that a `contextSchema` describes. */
export type ContextOf<Schema> = Schema extends {
  '~standard': { types?: { output: infer Context } | undefined };
}
  ? Context
  : Schema extends { _type: infer Context }
    ? Context
    : Unchecked;

/** Names a conversation that outlasts one agent run, such as a chat or a team. */
export type Scope<Context = Unchecked> = string | ((options: HookOptions<Context>) => string);

/** Gives an option's value for one call. If it gives none, or throws, the call fails. */
export type ByCall<Value, Context = Unchecked> = (
  options: HookOptions<Context>,
) => Value | PromiseLike<Value>;

/** These options, where `root`, `cwd`, `env` and `headers` may also be functions of the call. */
export type WithByCall<Options, Context = Unchecked> = {
  [Name in keyof Options]:
    | Options[Name]
    | (Name extends 'root' | 'cwd' ? ByCall<string, Context> : never)
    | (Name extends 'env' | 'headers' ? ByCall<Record<string, string>, Context> : never);
} & ('root' extends keyof Options ? SessionOption<Context> : unknown);

/** The option of the file and command tools. */
export interface SessionOption<Context = Unchecked> {
  /**
   * The remote sandbox that the tool works in, instead of the host. `false` also keeps it from the
   * call's `experimental_sandbox`, which is the default.
   */
  session?: Session | ByCall<Session, Context> | false;
}

/** Whether a person must approve a call first. Where the AI SDK does not ask, the call is denied. */
export type NeedsApproval<Input, Context = Unchecked> =
  boolean | ((input: Input, options: HookOptions<Context>) => boolean | PromiseLike<boolean>);

/** The options that every tool takes. */
export interface ToolOptions<Input = Unchecked, Schema = unknown> extends ToolLimits {
  /** The tool's name: at most 64 letters, digits, underscores and hyphens. */
  name?: string | undefined;
  /** Replaces what the model reads about the tool. */
  description?: string | undefined;
  /** Whether a person must approve a call first. `'writes'` is true unless the tool only reads. */
  needsApproval?: NeedsApproval<Input, ContextOf<Schema>> | 'writes' | undefined;
  /** The schema of this tool's entry in `toolsContext`, on `ai` 7. */
  contextSchema?: Schema | undefined;
  /** Whose state the call uses, if the tool holds any. Default: that of the agent run. */
  scope?: Scope<ContextOf<Schema>> | undefined;
}

/** A tool with the option `stream`. The last item of a call is its result. */
export type StreamingTool<Input, Result> = Omit<BuiltInTool<Input, Result>, 'execute'> & {
  execute: (input: Input, options?: CallOptions) => AsyncIterable<Result>;
};

/** The option of the tools that can stream. */
export interface StreamOption<Stream extends boolean> {
  /** Makes commands and tests yield their output so far, as preliminary results. Default: false. */
  stream?: Stream | undefined;
}

export type ToolThatMayStream<Input, Result, Stream> = Stream extends true
  ? StreamingTool<Input, Result>
  : BuiltInTool<Input, Result>;

/** Creates a tool. An unknown or mistyped option throws `invalid_config`. */
export type ToolFactory<
  Input,
  Result,
  Options,
  CanStream extends boolean = false,
  Extras = unknown,
> = <Schema = unknown, Stream extends boolean = false>(
  options?: WithByCall<Options, ContextOf<Schema>> &
    ToolOptions<Input, Schema> &
    (CanStream extends true ? StreamOption<Stream> : unknown),
) => unknown extends Schema
  ? ToolThatMayStream<Input, Result, Stream> & Extras
  : ToolThatMayStream<Input, Result, Stream> & Extras & { contextSchema: Schema };

/** A tool with default options that is also its own factory. */
export type ReadyTool<Input, Result, Options, Extras = unknown> = BuiltInTool<Input, Result> &
  Extras &
  ToolFactory<Input, Result, Options, false, Extras>;
