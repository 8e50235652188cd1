// The addon's surface, as `src/node/` defines it. Structured values cross as JSON text.

import { loadAddon } from './addon.js';

export type ConversationHandle = { readonly __conversation: unique symbol };

export interface NativeAbort {
  abort(): void;
}

export interface NativeReply {
  /** Without a result, the tool's question fails. */
  send(result?: string): void;
}

export interface NativeTool {
  describe(): string;
  inputSchema(): string;
  repair(input: string): string;
  call(
    input: string,
    env: string | undefined,
    conversation: ConversationHandle | undefined,
    abort: NativeAbort | undefined,
    answer: ((question: string, reply: NativeReply) => void) | undefined,
  ): Promise<string>;
}

/** What `NativeTool.describe` gives. */
export interface NativeFacts {
  name: string;
  description: string;
  effect: 'reads' | 'writes' | 'destroys';
  holdsState: boolean;
  holdsCache: boolean;
  readsEnv: boolean;
  timeoutMs: number;
  maxOutputBytes: number;
  /** Set in JavaScript. The result comes from the user's callbacks, so it may vary by context. */
  usesCallbacks?: boolean;
}

interface Addon {
  NativeTool: new (name: string, options: string) => NativeTool;
  NativeAbort: new () => NativeAbort;
  newConversation(): ConversationHandle;
}

export const native: Addon = loadAddon() as Addon;
