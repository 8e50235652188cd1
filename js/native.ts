// The addon's surface, as `src/node/` defines it. Structured values cross as JSON text.

import { loadAddon } from './addon.js';

export type ConversationHandle = { readonly __conversation: unique symbol };

export interface NativeAbort {
  abort(): void;
}

export interface NativeHost {
  /** Answers the last question, which fails without an answer. Gives null once closed. */
  next(answer?: string): Promise<string | null>;
  close(): void;
}

export interface NativeTool {
  describe(): string;
  inputSchema(): string;
  repair(input: string): string;
  call(
    input: string,
    readEnv: () => string,
    conversation: ConversationHandle | undefined,
    abort: NativeAbort | undefined,
    host: NativeHost | undefined,
  ): Promise<string>;
}

/** What `NativeTool.describe` gives. */
export interface NativeFacts {
  name: string;
  description: string;
  effect: 'reads' | 'writes' | 'destroys';
  holdsState: boolean;
  holdsCache: boolean;
  /** Set in JavaScript. The result comes from the user's callbacks, so it may vary by context. */
  usesCallbacks?: boolean;
}

interface Addon {
  NativeTool: new (name: string, options: string) => NativeTool;
  NativeHost: new () => NativeHost;
  NativeAbort: new () => NativeAbort;
  newConversation(): ConversationHandle;
}

export const native: Addon = loadAddon() as Addon;
