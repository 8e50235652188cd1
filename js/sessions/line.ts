// Answers the questions of one call, and of the job that it leaves: the far side of
// `crates/core/src/session.rs`.

import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, ToolError } from '../binding/error.js';
import { type NativeQuestion, type NativeSession, native } from '../binding/native.js';
import type { Unchecked } from '../types.js';
import { existing, inspect, list, open } from './describe.js';
import { Files } from './files.js';
import { sessionId } from './identity.js';
import { capture } from './launch.js';
import { Process } from './process.js';
import { fetch, grep, rules } from './search.js';
import { SecretFiles } from './secrets.js';
import { Shell } from './shell.js';
import type { Session } from './types.js';

/** How often a job's questions are looked for, once nothing may keep the host alive for them. */
export const POLL_MS = 20;
const CLEAN_UP_MS = 10_000;
const MAX_EXPECTED_BYTES = 1_000;
const COMMAND_TOOLS: readonly string[] = ['run_command', 'run_vitest'];

/** JSON, and the bytes that go with it. */
type Answer = [value: unknown, bytes?: Uint8Array | string | undefined];

export class SessionLine {
  readonly handle: NativeSession;
  readonly #controller: AbortController = new AbortController();
  readonly #shell: Shell;
  readonly #files: Files;
  readonly #secrets: SecretFiles;
  readonly #processes: Process[] = [];
  readonly #expected: string[];
  readonly #runsCommands: boolean;
  #isDetached = false;

  constructor(session: Session, tool: string, input: unknown) {
    this.handle = new native.NativeSession(sessionId(session));
    this.#shell = new Shell(session, this.#controller.signal);
    this.#files = new Files(this.#shell);
    this.#secrets = new SecretFiles(this.#shell);
    this.#expected = expectedPaths(input);
    this.#runsCommands = COMMAND_TOOLS.includes(tool);
    void this.#serve();
  }

  /** Ends what the call still waits for. A job keeps the line, but not the host, alive. */
  endCall(): void {
    this.#isDetached = true;
    this.#controller.abort();
    this.#shell.signal = new AbortController().signal;
    this.handle.detach();
    for (const process of this.#processes) process.detach();
  }

  async #serve(): Promise<void> {
    for (
      let questions = await this.handle.next();
      questions;
      questions = await this.handle.next()
    ) {
      for (const question of questions) void this.#reply(question);
      if (this.#isDetached) await sleep(POLL_MS, undefined, { ref: false });
    }
    for (const process of this.#processes) process.kill();
    this.#shell.signal = AbortSignal.timeout(CLEAN_UP_MS);
    await this.#files.cleanUp().catch(() => undefined);
  }

  async #reply({ id, method, request, bytes }: NativeQuestion): Promise<void> {
    try {
      const [value, more] = await this.#answer(method, JSON.parse(request), bytes);
      const json = JSON.stringify(value ?? null);
      this.handle.answer(id, json, typeof more === 'string' ? Buffer.from(more) : more);
    } catch (error) {
      const code = error instanceof ToolError ? error.code : 'unavailable';
      this.handle.fail(id, code, messageOf(error));
    }
  }

  async #answer(method: string, request: Unchecked, bytes: Buffer): Promise<Answer> {
    const [shell, files] = [this.#shell, this.#files];
    const process = this.#processes[request.id];
    switch (method) {
      case 'open':
        return this.#open(request.root);
      case 'inspect':
        return [shell.tag, await inspect(shell, request.paths)];
      case 'list':
        return [shell.tag, await list(shell, request)];
      case 'existing':
        return [await existing(shell, request.paths)];
      case 'rules':
        return rules(shell, files, request.files, request.folders);
      case 'grep':
        return [await grep(shell, files, request.paths, request.passages)];
      case 'fetch': {
        const contents = await fetch(shell, files, request.paths);
        return [contents.map((content) => content.length), Buffer.concat(contents)];
      }
      case 'read': {
        const content = await files.read(request.path);
        return [content !== null, content ?? undefined];
      }
      case 'write':
        return [await files.write(request.path, bytes)];
      case 'draft':
        return [await files.draft(bytes)];
      case 'replace':
        return [await files.replace(request)];
      case 'remove':
        return [await files.remove(request.path, request.what)];
      case 'copy':
        return [await files.copy(request.from, request.to)];
      case 'scratch':
        return [await files.scratch()];
      case 'secrets':
        return this.#secrets.current();
      case 'capture': {
        const [code, stdout, stderr] = await capture(shell, files, request, bytes);
        return [[code, stdout.length], Buffer.concat([stdout, stderr])];
      }
      case 'start': {
        const started = new Process(request, this.#secrets);
        const id = this.#processes.push(started) - 1;
        return [{ id, takesInput: await started.start(shell, files, bytes) }];
      }
      case 'output':
        return (process as Process).output();
      case 'input':
        return [await process?.input(bytes, request.ends)];
      case 'kill':
        return [process?.kill()];
      default:
        throw new ToolError('internal', `A session has no answer to \`${method}\`.`);
    }
  }

  async #open(root: string): Promise<Answer> {
    const isWanted = this.#runsCommands && !this.#secrets.recall(root);
    const more = isWanted ? SecretFiles.script() : '';
    const [facts, output] = await open(this.#shell, root, this.#expected, more);
    if (isWanted) this.#secrets.learn(this.#shell.parse(output));
    return [facts, output];
  }
}

/** The paths that an input names, so that opening the root can describe them in the same trip. */
function expectedPaths(input: unknown): string[] {
  const { path, cwd, patch } = Object(input);
  const calls: [string, { path?: unknown }][] =
    typeof patch === 'string' ? JSON.parse(native.equivalentCalls(patch)) : [];
  const paths = [path, cwd, ...calls.map(([, call]) => call.path)];
  let room = MAX_EXPECTED_BYTES;
  return paths.filter((one) => {
    room -= typeof one === 'string' ? one.length : 0;
    return typeof one === 'string' && room > 0 && one.split('/').length < 40 && !one.includes('\0');
  });
}
