// A program in a session: the far side of `crates/process/src/remote.rs`.

import { messageOf, ToolError } from '../binding/error.js';
import type { Files } from './files.js';
import { type Launch, launchScript, readTrailer } from './launch.js';
import type { SecretFiles } from './secrets.js';
import { lacking, type Shell, using } from './shell.js';
import { Trailer } from './trailer.js';
import type { Session, SessionCommand, SessionProcess } from './types.js';

interface End {
  code: number | null;
  hadLeftovers: boolean;
}

/** Past this, the session's streams wait for the addon. */
const MAX_QUEUED_BYTES = 1 << 20;
/** Once the program has ended or been killed, its streams may be silent this long, and last this long. */
const PAUSE_MS = 400;
const DRAIN_MS = 2_500;
const UNSUPPORTED: RegExp = /not (supported|implemented)|unsupported|unimplemented/i;

/** Spares a session that has no input the attempt. */
const withoutInput: WeakSet<Session> = new WeakSet();

export class Process {
  readonly #controller: AbortController = new AbortController();
  readonly #trailer: Trailer = new Trailer();
  readonly #secrets: SecretFiles | undefined;
  #program = '';
  #handle: SessionProcess | undefined;
  #input: WritableStreamDefaultWriter<Uint8Array> | undefined;
  #queue: [stream: number, bytes: Uint8Array][] = [];
  #queuedBytes = 0;
  #end: End | Error | undefined;
  #isKilled = false;
  #hadLeftovers = false;
  #drainTimer: NodeJS.Timeout | undefined;
  #drainEnd: number | undefined;
  #waiting: (() => void)[] = [];

  /** `secrets` is told when the program may have changed them. */
  constructor(secrets: SecretFiles | undefined) {
    this.#secrets = secrets;
    secrets?.commandStarted();
  }

  /** Tells whether the program takes input. */
  async start(shell: Shell, files: Files, launch: Launch, stdin: Buffer): Promise<boolean> {
    this.#program = launch.program ?? 'sh';
    const command = await launchScript(shell, files, launch, stdin, {
      mark: this.#trailer.format,
      fingerprint: this.#secrets?.fingerprintScript(),
    });
    const options = { command, env: launch.env, abortSignal: this.#controller.signal };
    options.abortSignal.throwIfAborted();
    const handle = await spawn(shell.session, options, launch.keepsInput);
    if (handle) {
      this.#handle = handle;
      this.#input = handle.stdin?.getWriter();
      this.#follow(handle).catch((error) => this.#fail(error));
      if (this.#isKilled) this.kill();
    } else if (launch.keepsInput) {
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
    const chunks = queue.map(([stream, bytes]) => [stream, bytes.length]);
    const end = this.#end instanceof Error ? undefined : this.#end;
    return [{ chunks, end }, Buffer.concat(queue.map(([, bytes]) => bytes))];
  }

  async input(bytes: Uint8Array, ends: boolean): Promise<void> {
    await using('stdin', async () => (ends ? this.#input?.close() : this.#input?.write(bytes)));
  }

  kill(): void {
    if (this.#end) return;
    this.#isKilled = true;
    const handle = this.#handle;
    if (handle) {
      const end = (error?: Error): void => (error ? this.#finish(error) : this.#finishSoon());
      using('kill', () => handle.kill()).then(() => end(), end);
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
        if (this.#end) return;
        this.#push(number, chunk);
        while (this.#queuedBytes > MAX_QUEUED_BYTES && !this.#end) await this.#change();
      }
    };
    await using('spawn', () => Promise.all([handle.stdout, handle.stderr].map(pump)));
    const code = this.#trailer.text === undefined ? (await exit).exitCode : null;
    this.#finish(code);
  }

  async #run(shell: Shell, options: SessionCommand): Promise<void> {
    const { exitCode, stdout, stderr } = await shell.run(options);
    this.#push(0, Buffer.from(stdout));
    this.#push(1, Buffer.from(stderr));
    this.#finish(exitCode);
  }

  #push(stream: number, chunk: Uint8Array): void {
    const bytes =
      stream === 0 && this.#trailer.text === undefined ? this.#trailer.take(chunk) : chunk;
    if (this.#trailer.text !== undefined) this.#finishSoon();
    if (bytes.length === 0) return;
    this.#queue.push([stream, bytes]);
    this.#queuedBytes += bytes.length;
    this.#changed();
  }

  /** Unless the streams close in a moment, ends whatever holds them, and then gives up on them. */
  #finishSoon(): void {
    this.#drainEnd ??= performance.now() + DRAIN_MS;
    if (this.#end || performance.now() > this.#drainEnd) return;
    clearTimeout(this.#drainTimer);
    this.#drainTimer = setTimeout(() => {
      this.#drainEnd = undefined;
      if (this.#isKilled) {
        this.#finish(null);
      } else if (this.#queuedBytes > MAX_QUEUED_BYTES) {
        this.#finishSoon();
      } else {
        this.#hadLeftovers = true;
        this.kill();
      }
    }, PAUSE_MS);
  }

  /** A session may answer a kill, or an abort, with an error. */
  #fail(error: Error): void {
    this.#finish(this.#isKilled ? null : error);
  }

  /** The trailer, if it has come, overrules the exit code or the error that the session gives. */
  #finish(outcome: number | null | Error): void {
    if (this.#end) return;
    const { status, fingerprint } = readTrailer(this.#trailer.text);
    const rest = this.#trailer.rest();
    if (rest.length > 0) this.#queue.push([0, rest]);
    const code = status === 'missing' ? notFound(this.#program) : (status ?? outcome);
    this.#end = code instanceof Error ? code : { code, hadLeftovers: this.#hadLeftovers };
    clearTimeout(this.#drainTimer);
    this.#secrets?.commandEnded(fingerprint);
    this.#changed();
  }

  #change(): Promise<void> {
    return new Promise((resume) => this.#waiting.push(resume));
  }

  #changed(): void {
    for (const resume of this.#waiting.splice(0)) resume();
  }
}

/** Gives nothing if the session cannot spawn. One that cannot take input refuses before it starts. */
async function spawn(
  session: Session,
  options: SessionCommand,
  wantsInput: boolean,
): Promise<SessionProcess | undefined> {
  const start = (more: object): Promise<SessionProcess | undefined> =>
    using('spawn', async () => session.spawn?.({ ...options, ...more }));
  const triesInput = wantsInput && !withoutInput.has(session);
  try {
    return await start(triesInput ? { stdin: true } : {});
  } catch (error) {
    if (!triesInput && session.run && UNSUPPORTED.test(messageOf(error))) return undefined;
    if (!triesInput || options.abortSignal?.aborted) throw error;
    const handle = await start({});
    if (/stdin|input/i.test(messageOf(error))) withoutInput.add(session);
    return handle;
  }
}

function notFound(program: string): ToolError {
  const advice = 'Check its spelling, and that it is installed there and on the PATH';
  return new ToolError(
    'not_found',
    `The program ${program} was not found in the session. ${advice}.`,
  );
}
