// Finds the conversation that a call belongs to.
//
// The AI SDK gives a run no id, but it makes two objects anew for each: the `messages` array, which
// the calls of one step share, and each call's input, which comes back by identity in the messages
// of later steps. Messages, text and call ids are no use, as they can repeat between users.

import type { CallOptions, Scope } from '../types.js';
import { type ConversationHandle, type NativeFacts, native } from './native.js';
import { hookOptions, invalidOptions } from './options.js';

const MAX_NAMED_SCOPES = 10_000;

const runs: WeakMap<object, ConversationHandle> = new WeakMap();
/** In order of last use. */
const named: Map<string, ConversationHandle> = new Map();
/** For calls that come with no messages: direct calls, and other hosts. */
let shared: ConversationHandle | undefined;

/** The memory that a tool's call uses, if any. */
export function conversationFor(
  { memory }: NativeFacts,
  input: unknown,
  options: CallOptions | undefined,
  scope: Scope | undefined,
): ConversationHandle | undefined {
  // What has been seen of files is told by the history alone, so that every server agrees on it.
  const isInHistory = memory === 'files' && scope === undefined && hasHistory(options);
  return memory === 'none' || isInHistory ? undefined : conversationOf(input, options, scope);
}

function hasHistory(options: CallOptions | undefined): options is { messages: unknown[] } {
  return Array.isArray(options?.messages) && options.messages.length > 0;
}

export function conversationOf(
  input: unknown,
  options: CallOptions | undefined,
  scope?: Scope,
): ConversationHandle {
  if (scope !== undefined) return byName(scopeName(scope, options));
  if (!hasHistory(options)) {
    shared ??= native.newConversation();
    return shared;
  }
  const { messages } = options;
  const handle = runs.get(messages) ?? fromEarlierCalls(messages) ?? native.newConversation();
  runs.set(messages, handle);
  if (typeof input === 'object' && input !== null) runs.set(input, handle);
  return handle;
}

function fromEarlierCalls(messages: readonly unknown[]): ConversationHandle | undefined {
  for (const message of messages.toReversed()) {
    const parts = (message as { content?: unknown } | null)?.content;
    for (const part of Array.isArray(parts) ? parts : []) {
      const handle = part?.type === 'tool-call' ? runs.get(part.input) : undefined;
      if (handle) return handle;
    }
  }
  return undefined;
}

/** The name that `scope` gives this call. */
export function scopeName(scope: Scope, options: CallOptions | undefined): string {
  const name: unknown = typeof scope === 'function' ? scope(hookOptions(options)) : scope;
  // Carrying on would put every user whose id is missing into one conversation.
  if (typeof name !== 'string' || name === '') {
    throw invalidOptions('`scope` must return a string that is not empty');
  }
  return name;
}

function byName(name: string): ConversationHandle {
  const handle = named.get(name) ?? native.newConversation();
  named.delete(name);
  if (named.size >= MAX_NAMED_SCOPES) {
    const [oldest, ended] = named.entries().next().value as [string, ConversationHandle];
    named.delete(oldest);
    native.endScope(ended);
  }
  named.set(name, handle);
  native.useScope(handle);
  return handle;
}
