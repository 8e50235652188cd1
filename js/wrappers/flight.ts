import { untilAborted } from '../binding/abort.js';
import { deriveCall } from '../binding/by-call.js';
import type { CallOptions } from '../types.js';
import { decode, encode } from './encoding.js';
import { isStream } from './stream.js';

/** A value as it was when the tool gave it. `text` is absent if it cannot be copied. */
export interface Snapshot {
  value: unknown;
  text: string | undefined;
}

/** An item of a stream, and the way to the next. */
interface Link {
  item: Snapshot;
  next: Promise<Link | undefined>;
}

export interface FlightPlan {
  /** The options of the call that starts it. */
  options: CallOptions | undefined;
  run(options: CallOptions | undefined): Promise<unknown>;
  /** Is given the result before any caller is. */
  keep(result: Snapshot): Promise<void>;
  /** Called when nobody else should join. */
  close(): void;
}

/** One run that several callers share. It is aborted only when all of them have left. */
export class Flight {
  readonly #controller: AbortController = new AbortController();
  readonly #plan: FlightPlan;
  readonly #result: Promise<Snapshot>;
  /** The first link of the run's stream, if it is one. */
  readonly #stream: Promise<{ first: Promise<Link | undefined> } | undefined>;
  #callers = 1;

  constructor(plan: FlightPlan) {
    const { options } = plan;
    this.#plan = plan;
    const work = plan.run(
      options?.abortSignal
        ? deriveCall(options, { abortSignal: this.#controller.signal })
        : options,
    );
    this.#stream = work.then((outcome) =>
      isStream(outcome) ? { first: this.#pull(outcome[Symbol.asyncIterator]()) } : undefined,
    );
    this.#result = this.#finish(work).finally(plan.close);
    // Everyone may have left by the time it fails.
    this.#result.catch(() => {});
  }

  /** For the call that started it: the result, or the stream as it comes. */
  async lead(): Promise<unknown> {
    const signal = this.#plan.options?.abortSignal;
    const stream = await untilAborted(this.#stream, signal).catch((error) => {
      this.#leave(signal);
      throw error;
    });
    return stream ? this.#relay(stream.first, signal) : (await this.#await(signal)).value;
  }

  /** For a later call: the result alone. */
  join(signal: AbortSignal | undefined): Promise<Snapshot> {
    this.#callers += 1;
    return this.#await(signal);
  }

  #await(signal: AbortSignal | undefined): Promise<Snapshot> {
    return untilAborted(this.#result, signal).catch((error) => {
      this.#leave(signal);
      throw error;
    });
  }

  async *#relay(
    first: Promise<Link | undefined>,
    signal: AbortSignal | undefined,
  ): AsyncGenerator<unknown> {
    let isComplete = false;
    try {
      let link = await untilAborted(first, signal);
      for (; link; link = await untilAborted(link.next, signal)) {
        yield link.item.text === undefined ? link.item.value : decode(link.item.text);
      }
      await untilAborted(this.#result, signal);
      isComplete = true;
    } finally {
      if (!isComplete) this.#leave(signal);
    }
  }

  #leave(signal: AbortSignal | undefined): void {
    this.#callers -= 1;
    if (this.#callers > 0) return;
    this.#plan.close();
    this.#controller.abort(signal?.reason);
  }

  /** Reads on by itself, so that the other callers do not depend on the first. */
  #pull(items: AsyncIterator<unknown>): Promise<Link | undefined> {
    const link = items.next().then(async ({ done, value }) => {
      if (done) return undefined;
      if (this.#controller.signal.aborted) await items.return?.();
      this.#controller.signal.throwIfAborted();
      return { item: snapshot(value), next: this.#pull(items) };
    });
    link.catch(() => {});
    return link;
  }

  async #finish(work: Promise<unknown>): Promise<Snapshot> {
    const stream = await this.#stream;
    let result = snapshot(stream ? undefined : await work);
    for (let link = await stream?.first; link; link = await link.next) result = link.item;
    // A tool may answer an abort with what it has so far.
    if (!this.#controller.signal.aborted) await this.#plan.keep(result);
    return result;
  }
}

function snapshot(value: unknown): Snapshot {
  return { value, text: encode(value) };
}
