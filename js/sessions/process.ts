// A model's command in a session: the far side of `crates/process/src/remote.rs`.

import type { Files } from './files.js';
import { Framed } from './frames.js';
import {
  commandScript,
  END_OF_ERRORS,
  type Ending,
  type Launch,
  notFound,
  readEnding,
} from './launch.js';
import { lacking, MISSING, run, spawn, using } from './methods.js';
import type { SecretFiles } from './secrets.js';
import { packed, randomName, type Shell } from './shell.js';
import type { SessionCommand, SessionProcess } from './types.js';

interface End {
  code: number | null;
  hadLeftovers: boolean;
  isCut: boolean;
}

/** Past this, the session's streams wait for the addon. */
const MAX_QUEUED_BYTES = 1 << 20;
/** Streams that stay open this long after a command's end are held by something that it left. */
const LEFTOVERS_MS = 2_000;
/** How long the last output of a killed command gets to arrive. */
const KILLED_MS = 400;

export class Process {
  readonly #controller: AbortController = new AbortController();
  readonly #name: string = randomName();
  readonly #streams: Framed[] = [0, 1].map(
    () => new Framed(`\x1e${this.#name}`, (text) => this.#note(text)),
  );
  readonly #launch: Launch;
  readonly #secrets: SecretFiles;
  #handle: SessionProcess | undefined;
  #input: WritableStreamDefaultWriter<Uint8Array> | undefined;
  #queue: [stream: number, bytes: Uint8Array][] = [];
  #queuedBytes = 0;
  #ending: Ending | undefined;
  #hasAllErrors = false;
  #end: End | Error | undefined;
  #isKilled = false;
  #isCut = false;
  #timer: NodeJS.Timeout | undefined;
  #waiting: (() => void)[] = [];

  /** `secrets` is told when the command may have changed them. */
  constructor(launch: Launch, secrets: SecretFiles) {
    this.#launch = launch;
    this.#secrets = secrets;
    secrets.commandStarted();
  }

  /** Tells whether the command takes input. */
  async start(shell: Shell, files: Files, stdin: Buffer): Promise<boolean> {
    const { env, keepsInput } = this.#launch;
    const frames = { name: this.#name, fingerprint: this.#secrets.fingerprintScript() };
    const command = await commandScript(shell, files, this.#launch, stdin, frames);
    const options = { command, env, abortSignal: this.#controller.signal };
    options.abortSignal.throwIfAborted();
    const handle = await spawn(shell.session, options, keepsInput);
    if (handle !== MISSING) {
      this.#handle = handle;
      this.#input = handle.stdin?.getWriter();
      this.#follow(handle).catch((error) => this.#fail(error));
      if (this.#isKilled) this.kill();
    } else if (keepsInput) {
      throw lacking('the method `spawn`');
    } else {
      this.#run(shell, options).catch((error) => this.#fail(error));
    }
    return this.#input !== undefined;
  }

  /** Waits for output or the end. */
  async output(): Promise<[object, Buffer]> {
    while (this.#queue.length === 0 && !this.#end) await this.#change();
    const queue = this.#queue.splice(0);
    this.#queuedBytes = 0;
    this.#changed();
    if (this.#end instanceof Error && queue.length === 0) throw this.#end;
    const [chunks, bytes] = packed(queue);
    const end = this.#end instanceof Error ? undefined : this.#end;
    return [{ chunks, end }, bytes];
  }

  async input(bytes: Uint8Array, ends: boolean): Promise<void> {
    await using('stdin', async () => (ends ? this.#input?.close() : this.#input?.write(bytes)));
  }

  kill(): void {
    if (this.#end) return;
    this.#isKilled = true;
    const handle = this.#handle;
    if (handle) {
      using('kill', () => handle.kill()).then(
        () => this.#after(KILLED_MS, () => this.#finish(null)),
        (error) => this.#finish(error),
      );
    } else {
      this.#controller.abort();
    }
  }

  /** Lets the host end while this goes on as a job. */
  detach(): void {
    this.#handle?.unref?.();
  }

  async #follow(handle: SessionProcess): Promise<void> {
    const exit = using('wait', () => handle.wait());
    // A session that dies may leave its streams open.
    exit.catch((error) => this.#fail(error));
    const pump = async (stream: ReadableStream<Uint8Array>, number: number): Promise<void> => {
      for await (const chunk of stream) {
        if (!this.#end) this.#push(number, chunk);
        while (this.#queuedBytes > MAX_QUEUED_BYTES && !this.#end) await this.#change();
      }
    };
    await using('spawn', () => Promise.all([handle.stdout, handle.stderr].map(pump)));
    this.#finish(this.#ending ? null : (await exit).exitCode);
  }

  async #run(shell: Shell, options: SessionCommand): Promise<void> {
    const {
      exitCode,
      stdout,
      stderr,
      stdoutLength = 0,
      stderrLength = 0,
    } = await run(shell.session, options);
    this.#isCut = stdoutLength > stdout.length || stderrLength > stderr.length;
    this.#push(1, Buffer.from(stderr));
    this.#push(0, Buffer.from(stdout));
    this.#finish(exitCode);
  }

  #push(stream: number, chunk: Uint8Array): void {
    this.#enqueue(stream, (this.#streams[stream] as Framed).take(chunk));
    if (!this.#ending || !this.#hasAllErrors || this.#timer) return;
    if (this.#ending.leftovers !== 'unknown') {
      this.#finish(null);
    } else {
      const ending = this.#ending;
      this.#after(LEFTOVERS_MS, () => {
        ending.leftovers = 'ended';
        this.kill();
      });
    }
  }

  #note(frame: string): void {
    if (frame === END_OF_ERRORS) this.#hasAllErrors = true;
    else this.#ending = readEnding(frame);
  }

  #enqueue(stream: number, bytes: Buffer): void {
    if (bytes.length === 0) return;
    this.#queue.push([stream, bytes]);
    this.#queuedBytes += bytes.length;
    this.#changed();
  }

  #after(delayMs: number, action: () => void): void {
    clearTimeout(this.#timer);
    if (!this.#end) this.#timer = setTimeout(action, delayMs);
  }

  /** A session may answer a kill, or an abort, with an error. */
  #fail(error: Error): void {
    this.#finish(this.#isKilled ? null : error);
  }

  /** The script's own word, if it has come, overrules the exit code or the error of the session. */
  #finish(outcome: number | null | Error): void {
    if (this.#end) return;
    const ending = this.#ending;
    for (const [number, stream] of this.#streams.entries()) this.#enqueue(number, stream.rest());
    const own = ending?.status === 'missing' ? notFound(this.#launch) : Number(ending?.status);
    const code = ending ? own : outcome;
    // A script that succeeds has printed its last frames.
    const isCut = this.#isCut || (code === 0 && !(ending && this.#hasAllErrors));
    const hadLeftovers = ending?.leftovers === 'ended';
    this.#end = code instanceof Error ? code : { code, hadLeftovers, isCut };
    clearTimeout(this.#timer);
    this.#secrets.commandEnded(ending?.fingerprint);
    this.#changed();
  }

  #change(): Promise<void> {
    return new Promise((resume) => this.#waiting.push(resume));
  }

  #changed(): void {
    for (const resume of this.#waiting.splice(0)) resume();
  }
}
