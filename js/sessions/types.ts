// The part of `ai` 7's sandbox session that the tools use. Any of it may be missing at run time.

export interface SessionCommand {
  /** A line for a POSIX shell. */
  command: string;
  workingDirectory?: string;
  env?: Record<string, string>;
  abortSignal?: AbortSignal;
}

export interface SessionPath {
  path: string;
  abortSignal?: AbortSignal;
}

export interface SessionRunResult {
  exitCode: number;
  stdout: string;
  stderr: string;
  /** The lengths before the session cut them, if it did. */
  stdoutLength?: number;
  stderrLength?: number;
}

export interface SessionProcess {
  readonly stdout: ReadableStream<Uint8Array>;
  readonly stderr: ReadableStream<Uint8Array>;
  readonly stdin?: WritableStream<Uint8Array>;
  wait(): PromiseLike<{ exitCode: number }>;
  kill(): PromiseLike<void>;
  /** Keeps the process from holding the host alive. */
  unref?(): void;
}

/** A remote sandbox, as `ai` 7 defines it. The tools need `run` or `spawn`, and use the rest. */
export interface Session {
  run?(options: SessionCommand): PromiseLike<SessionRunResult>;
  spawn?(options: SessionCommand & { stdin?: boolean }): PromiseLike<SessionProcess>;
  readBinaryFile?(options: SessionPath): PromiseLike<Uint8Array | null>;
  writeBinaryFile?(options: SessionPath & { content: Uint8Array }): PromiseLike<void>;
}
