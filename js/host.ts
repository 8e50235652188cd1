// Answers a native tool that asks for one of the user's callbacks: the far side of `Call::ask`.

import { ToolError } from './error.js';
import type { ToolErrorCode } from './generated.js';
import type { NativeReply } from './native.js';
import { hookOptions } from './options.js';
import type { CallOptions, Unchecked } from './types.js';

const MAX_MESSAGE_LENGTH = 4_000;
const URL_PASSWORD = /(:\/\/[^\s:/]*:)[^\s/]+@/g;

/** What a toolkit's callbacks get with each call. */
export interface CallbackOptions<Context = Unchecked> {
  /** Fires when the call is aborted or times out. Stopping the work is the callback's job. */
  signal: AbortSignal;
  /** The call's context, on every major of the AI SDK. */
  context: Context;
}

/** What a native tool can ask for. Arguments and results are JSON. */
export interface Callbacks {
  methods: Readonly<Record<string, (options: CallbackOptions, ...args: Unchecked[]) => unknown>>;
  /** The code for an error that a method throws, unless it is a `ToolError`. */
  codeOf(thrown: unknown): ToolErrorCode;
}

/** The callbacks during one call. */
export class Host {
  /** What a callback threw. The native tool only learns that there is no result. */
  failure: ToolError | undefined;
  readonly #callbacks: Callbacks;
  readonly #call: CallOptions | undefined;
  readonly #controller: AbortController = new AbortController();
  #isBusy = false;
  #hasEnded = false;

  constructor(callbacks: Callbacks, call: CallOptions | undefined) {
    this.#callbacks = callbacks;
    this.#call = call;
  }

  /** Never throws, as the addon would have nobody to tell. */
  readonly answer = async (question: string, reply: NativeReply): Promise<void> => {
    // A question can still be in the queue when its call ends.
    if (this.#hasEnded || this.#call?.abortSignal?.aborted) return reply.send();
    this.#isBusy = true;
    let result: string | undefined;
    try {
      const [name, ...args] = JSON.parse(question);
      const options = { signal: this.#controller.signal, context: hookOptions(this.#call).context };
      result = JSON.stringify((await this.#callbacks.methods[name]?.(options, ...args)) ?? null);
    } catch (thrown) {
      this.failure = this.#explain(thrown);
    }
    this.#isBusy = false;
    reply.send(result);
  };

  /** Signals only a callback that is still at work: a late cancel could hit the next query. */
  stop(reason: unknown): void {
    this.#hasEnded = true;
    if (this.#isBusy) this.#controller.abort(reason);
  }

  #explain(cause: unknown): ToolError {
    if (cause instanceof ToolError) return cause;
    // A refused connection is an `AggregateError` that has a code and no message.
    const { message, code } = Object(cause);
    const text = [message, code, cause].find((part) => typeof part === 'string' && part !== '');
    const safe = (text ?? 'The callback failed, and gave no reason.')
      .replace(URL_PASSWORD, '$1***@')
      .slice(0, MAX_MESSAGE_LENGTH);
    return new ToolError(this.#callbacks.codeOf(cause), safe.toWellFormed(), { cause });
  }
}
