// The addon's surface, as `src/node/` defines it. Structured values cross as JSON text.

import type { Effect } from '../types.js';
import { loadAddon } from './addon.js';

export type ConversationHandle = { readonly __conversation: unique symbol };

export interface NativeAbort {
  abort(): void;
}

export interface NativeCallbacks {
  /** Answers the last question, which fails without an answer. Gives null once closed. */
  next(answer?: string): Promise<string | null>;
  close(): void;
}

export interface NativeQuestion {
  id: number;
  method: string;
  request: string;
  bytes: Buffer;
}

export interface NativeSession {
  /** Gives null once there will be no more questions. After `detach`, it does not wait for any. */
  next(): Promise<NativeQuestion[] | null>;
  detach(): void;
  answer(id: number, json: string, bytes?: Uint8Array): void;
  fail(id: number, code: string, message: string): void;
}

export interface NativeExec {
  /** What has come of both streams, or null at their end. After `detach`, it does not wait. */
  read(): Promise<[Buffer, Buffer] | null>;
  detach(): void;
  /** Without `bytes`, closes the input. */
  write(bytes?: Uint8Array): Promise<void>;
  exitCode(): Promise<number>;
}

export interface NativeContainer {
  /** `close` ends the connection, at any stage. */
  exec(settings: string, variables: string, close: NativeAbort): Promise<NativeExec>;
}

export interface NativeTool {
  reconfigure(options: string): void;
  describe(): string;
  inputSchema(): string;
  toText(result: string): string;
  repair(input: string): string;
  call(
    request: {
      input: string;
      env: string | undefined;
      history: string | undefined;
      caller: string | undefined;
      preview?: boolean | undefined;
    },
    conversation: ConversationHandle | undefined,
    abort: NativeAbort | undefined,
    callbacks: NativeCallbacks | undefined,
    updates: NativeCallbacks | undefined,
    session?: NativeSession | undefined,
  ): Promise<string>;
  /** Whether a call is under way, or `close` has a job to end. */
  isBusy(): boolean;
  close(): Promise<void>;
}

/** What `NativeTool.describe` gives. */
export interface NativeFacts {
  name: string;
  description: string;
  effect: Effect;
  memory: 'none' | 'cache' | 'state' | 'jobs' | 'files';
  readsHistory: boolean;
  readsEnv: boolean;
  takesRoot: boolean;
  /** Set in JavaScript. The result comes from the user's callbacks, so it may vary by context. */
  usesCallbacks?: boolean;
  /** Set in JavaScript. Some of its options are functions of the call. */
  variesByCall?: boolean;
}

interface Addon {
  NativeTool: new (name: string, options: string) => NativeTool;
  NativeCallbacks: new () => NativeCallbacks;
  NativeSession: new (id: string) => NativeSession;
  NativeContainer: new (name: string, socket: string | undefined) => NativeContainer;
  NativeAbort: new () => NativeAbort;
  newConversation(): ConversationHandle;
  endScope(handle: ConversationHandle): void;
  useScope(handle: ConversationHandle): void;
  foldersWithoutSecrets(): string[];
  maskPasswords(text: string): string;
  equivalentCalls(patch: string): string;
  setSqliteLaunch(launch: string): void;
}

export const native: Addon = loadAddon() as Addon;
