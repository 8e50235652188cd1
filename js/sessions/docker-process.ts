// A command in a container.
//
// Docker cannot end an exec, and lets it run on when its client goes. So a command that lasts gets
// a guard: a second exec that ends the command's process group when its own input closes.

import { setTimeout as sleep } from 'node:timers/promises';
import { onAbort } from '../binding/abort.js';
import { readEnvironment } from '../binding/environment.js';
import { fromNative } from '../binding/error.js';
import {
  type NativeAbort,
  type NativeContainer,
  type NativeExec,
  native,
} from '../binding/native.js';
import { POLL_MS } from './line.js';
import { anchored } from './shell.js';
import type { SessionCommand, SessionProcess } from './types.js';

/** Most commands have ended by then, and so are spared a second exec. */
const GUARD_AFTER_MS = 400;
const MAX_QUEUED_CHUNKS = 16;
const START = `echo $$; cd "$1" || exit
if command -v bash >/dev/null; then exec bash -c "$2"; fi; exec sh -c "$2"`;
const GUARD = `read -r word; [ "$word" != leave ] || exit 0
kill -TERM -$1 || exit 0
for _ in 1 2 3 4 5 6 7 8 9 10; do sleep 0.1; kill -0 -$1 || exit 0; done; kill -KILL -$1`;

interface Connection {
  exec: NativeExec;
  close: NativeAbort;
}

export async function startInContainer(
  container: NativeContainer,
  {
    command,
    workingDirectory = '.',
    env = {},
    abortSignal,
    stdin,
  }: SessionCommand & { stdin?: boolean },
  cwd: string | undefined,
): Promise<SessionProcess & { pid: number }> {
  const settings = {
    Cmd: ['sh', '-c', START, 'sh', anchored(workingDirectory), command],
    Env: Object.entries(env).map(([name, value]) => `${name}=${value}`),
    AttachStdin: stdin === true,
    WorkingDir: cwd,
  };
  const connection = await connect(container, settings, abortSignal);
  const process = new DockerProcess(container, connection, abortSignal);
  const pid = await process.started;
  const { exec } = connection;
  const input = {
    write: (bytes: Uint8Array) => explained(exec.write(bytes)),
    close: () => explained(exec.write()),
  };
  return {
    pid,
    stdout: process.stdout,
    stderr: process.stderr,
    ...(stdin && { stdin: new WritableStream(input) }),
    wait: () => process.ended,
    kill: () => process.kill(),
    unref: () => process.unref(),
  };
}

class DockerProcess {
  readonly stdout: ReadableStream<Uint8Array>;
  readonly stderr: ReadableStream<Uint8Array>;
  /** Gives the process id, which is the first line of the output. */
  readonly started: Promise<number>;
  readonly ended: Promise<{ exitCode: number }>;
  readonly #container: NativeContainer;
  readonly #connection: Connection;
  readonly #outputs: (ReadableStreamDefaultController<Uint8Array> | undefined)[] = [];
  #guard: Promise<Connection> | undefined;
  #killed: Promise<void> | undefined;
  #isDetached = false;
  #hasEnded = false;

  constructor(container: NativeContainer, connection: Connection, signal: AbortSignal | undefined) {
    this.#container = container;
    this.#connection = connection;
    this.stdout = this.#stream(0);
    this.stderr = this.#stream(1);
    const abandon = (): void =>
      void this.kill()
        .catch(() => undefined)
        .then(() => connection.close.abort());
    const release = signal && onAbort(signal, abandon);
    this.started = this.#readId();
    this.ended = this.#follow(signal).finally(release);
    // Nobody need wait for it.
    this.ended.catch(() => undefined);
  }

  kill(): Promise<void> {
    if (this.#hasEnded) return Promise.resolve();
    this.#killed ??= this.#tellGuard('kill');
    return this.#killed;
  }

  unref(): void {
    this.#isDetached = true;
    this.#connection.exec.detach();
    if (!this.#hasEnded) this.#startGuard().catch(() => undefined);
  }

  #stream(number: number): ReadableStream<Uint8Array> {
    const source = {
      start: (output: ReadableStreamDefaultController<Uint8Array>) => {
        this.#outputs[number] = output;
      },
      cancel: () => {
        this.#outputs[number] = undefined;
      },
    };
    return new ReadableStream(source, { highWaterMark: MAX_QUEUED_CHUNKS });
  }

  async #readId(): Promise<number> {
    let start = Buffer.alloc(0);
    while (!start.includes('\n')) {
      const streams = await explained(this.#connection.exec.read());
      if (!streams) break;
      start = Buffer.concat([start, streams[0]]);
      this.#deliver([Buffer.alloc(0), streams[1]]);
    }
    const [line = ''] = start.toString('latin1').split('\n', 1);
    // The daemon says here why it could not start the shell.
    if (!/^\d+$/.test(line))
      throw new Error(`Cannot run sh in the container: ${start.toString().trim()}`);
    this.#deliver([start.subarray(line.length + 1)]);
    return Number(line);
  }

  async #follow(signal: AbortSignal | undefined): Promise<{ exitCode: number }> {
    const { exec, close } = this.#connection;
    const timer = setTimeout(
      () => this.#startGuard().catch(() => undefined),
      GUARD_AFTER_MS,
    ).unref();
    try {
      await this.started;
      const read = (): Promise<Buffer[] | null> => explained(exec.read());
      for (let streams = await read(); streams; streams = await read()) {
        this.#deliver(streams);
        if (this.#isDetached) await this.#pause();
        while (this.#isFull()) await this.#pause();
      }
      const exitCode = await explained(exec.exitCode());
      signal?.throwIfAborted();
      for (const output of this.#outputs) output?.close();
      return { exitCode };
    } catch (error) {
      const reason = signal?.aborted ? signal.reason : error;
      for (const output of this.#outputs) output?.error(reason);
      throw reason;
    } finally {
      this.#hasEnded = true;
      clearTimeout(timer);
      close.abort();
      if (this.#guard && !this.#killed) this.#tellGuard('leave').catch(() => undefined);
    }
  }

  #pause(): Promise<void> {
    return sleep(POLL_MS, undefined, { ref: !this.#isDetached });
  }

  #deliver(streams: readonly Buffer[]): void {
    for (const [number, bytes] of streams.entries()) {
      if (bytes.length > 0) this.#outputs[number]?.enqueue(bytes);
    }
  }

  /** A stream that nobody reads holds nothing up, or `wait` alone would never end. */
  #isFull(): boolean {
    const isFull = (stream: ReadableStream, number: number): boolean =>
      stream.locked && (this.#outputs[number]?.desiredSize ?? 1) <= 0;
    return !this.#killed && [this.stdout, this.stderr].some(isFull);
  }

  #startGuard(): Promise<Connection> {
    this.#guard ??= this.started.then((pid) =>
      connect(this.#container, { Cmd: ['sh', '-c', GUARD, 'sh', `${pid}`], AttachStdin: true }),
    );
    return this.#guard;
  }

  async #tellGuard(word: string): Promise<void> {
    const { exec, close } = await this.#startGuard();
    try {
      await explained(exec.write(Buffer.from(`${word}\n`)));
      while (await explained(exec.read()));
    } finally {
      close.abort();
    }
  }
}

async function connect(
  container: NativeContainer,
  settings: object,
  signal?: AbortSignal,
): Promise<Connection> {
  signal?.throwIfAborted();
  const close = new native.NativeAbort();
  const release = signal && onAbort(signal, () => close.abort());
  try {
    const json = JSON.stringify({ ...settings, AttachStdout: true, AttachStderr: true });
    return { exec: await container.exec(json, readEnvironment(), close), close };
  } catch (thrown) {
    close.abort();
    throw signal?.aborted ? signal.reason : fromNative(thrown);
  } finally {
    release?.();
  }
}

function explained<T>(work: Promise<T>): Promise<T> {
  return work.catch((thrown) => Promise.reject(fromNative(thrown)));
}
