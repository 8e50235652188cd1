// The addon's instances of one tool. Each set of by-call values has its own, so a root, its policy
// and the secrets to mask are put together as they are for a tool with fixed options.

import type { Values } from './by-call.js';
import { nativeCall } from './error.js';
import { type NativeTool, native } from './native.js';
import { serializeOptions } from './options.js';

/**
 * Past this many, an idle instance makes room. It is quick to make again: what is slow, such as the
 * index, belongs to the root.
 */
const ENOUGH = 256;

export class Instances {
  /** Describes the tool, and serves the calls that have no values of their own. */
  readonly first: NativeTool;
  readonly #name: string;
  /** As JSON, so that a later change to the user's objects has no effect. */
  readonly #options: string;
  /** By their values, in order of last use. */
  readonly #others: Map<string, NativeTool> = new Map();

  constructor(name: string, options: string) {
    this.#name = name;
    this.#options = options;
    this.first = nativeCall(() => new native.NativeTool(name, options));
  }

  for(values: Values | undefined): NativeTool {
    if (!values) return this.first;
    const key = JSON.stringify(values);
    const tool = this.#others.get(key) ?? this.#create(values);
    this.#others.delete(key);
    this.#others.set(key, tool);
    return tool;
  }

  /** Ends what the calls of every instance have left running. */
  async close(): Promise<void> {
    await Promise.all([this.first, ...this.#others.values()].map((tool) => tool.close()));
  }

  #create(values: Values): NativeTool {
    const options = serializeOptions({ ...JSON.parse(this.#options), ...values });
    const spare = this.#others.size < ENOUGH ? undefined : this.#takeIdle();
    nativeCall(() => spare?.reconfigure(options));
    return spare ?? nativeCall(() => new native.NativeTool(this.#name, options));
  }

  /** An instance with a call or a job stays, because `close` has to find it. */
  #takeIdle(): NativeTool | undefined {
    let unseen = this.#others.size;
    for (const [key, tool] of this.#others) {
      if (unseen-- === 0) break;
      this.#others.delete(key);
      if (!tool.isBusy()) return tool;
      this.#others.set(key, tool);
    }
    return undefined;
  }
}
