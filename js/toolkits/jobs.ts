// What a toolkit needs in order to have background jobs.

import type { NativeFacts } from '../binding/native.js';
import { FACTS, nativeClosers } from '../binding/tool.js';
import type { JobInput, RunCommandInput } from '../generated.js';
import type { NeedsApproval } from '../types.js';

/** A job can be a shell, so its input needs approval wherever the same text would as a command. */
export function jobApproval(
  own: NeedsApproval<JobInput> | 'writes' | undefined,
  ofCommands: NeedsApproval<RunCommandInput> | undefined,
): typeof own {
  if (own === true || own === 'writes' || !ofCommands) return own;
  return async (input, options) => {
    if (own && (await own(input, options))) return true;
    if (input.operation !== 'input') return false;
    return ofCommands === true || ofCommands({ command: input.text ?? '' }, options);
  };
}

/** Gives a function that ends the jobs of these tools, even after a user has wrapped them. */
export function closerOf(tools: object): () => Promise<void> {
  const facts: NativeFacts[] = Object.values(tools).map((tool) => tool[FACTS]);
  return async () => {
    await Promise.all(facts.map((one) => nativeClosers.get(one)?.()));
  };
}
