// Runs our own scripts in a session, and reads what they report.
//
// A script keeps to what POSIX shells, BusyBox and just-bash share. It reports in records, each a
// random tag and `label|text`, so that no file name can pass for one. It never uses its error
// stream, which some services mix into the output.
// In just-bash a function sees its caller's arguments in place of those that it is not given.

import { messageOf, ToolError } from '../binding/error.js';
import { native } from '../binding/native.js';
import type { ToolErrorCode } from '../generated.js';
import type { Session, SessionCommand, SessionRunResult } from './types.js';

/** Linux takes 128 KiB for a whole script. */
export const MAX_INLINE_BYTES = 60_000;
const MAX_MESSAGE_LENGTH = 1_000;

const REFUSED: RegExp = /permission denied|not permitted|read-only|EACCES|EPERM|EROFS/i;
const ABSENT: RegExp = /no such file|not a directory|ENOENT|ENOTDIR/i;
const FULL: RegExp = /no space left|quota exceeded|ENOSPC/i;

/** A record's label and text. */
export type Report = [label: string, text: string][];

/** Makes one word of any text. */
export function quote(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

export function words(texts: readonly string[]): string {
  return texts.map(quote).join(' ');
}

export function randomName(): string {
  return `toolbox-${crypto.randomUUID().slice(-12)}`;
}

/** A session, for the scripts of one call and of the job that it leaves. */
export class Shell {
  readonly session: Session;
  readonly tag: string = `${randomName()}:`;
  /** Fires when nobody waits for the scripts that are running any more. */
  signal: AbortSignal;
  /** These three are known once the root is open. */
  root = '';
  temporaryFolder = '';
  /** Whether it is just-bash, whose `stat` and `find` follow symlinks and whose pipes take text. */
  isSimulated = false;

  constructor(session: Session, signal: AbortSignal) {
    this.session = session;
    this.signal = signal;
  }

  temporaryPath(): string {
    return `${this.temporaryFolder.replace(/\/$/, '')}/${randomName()}`;
  }

  /**
   * Gives the output of `script`, which needs `programs`. It can call `report LABEL TEXT`,
   * `fail CODE MESSAGE`, and `must COMMAND…`, which fails with what the command says.
   */
  async output(script: string, programs: string): Promise<string> {
    const { tag } = this;
    const command = `export LC_ALL=C
report() { printf '%s%s|%s\\n' ${tag} "$1" "$2"; }
fail() { report failed "$1 $2"; exit 0; }
must() { name=$1; shift; said=$("$name" "$@" 2>&1) || fail io "$said"; }
for program in ${programs}; do command -v $program >/dev/null || fail lacks $program; done
${script}
report end ''`;
    const { exitCode, stdout, stderr } = await this.run({ command, abortSignal: this.signal });
    const end = stdout.lastIndexOf(tag);
    const [[label, text] = []] = this.parse(stdout.slice(Math.max(end, 0)));
    if (label === 'end') return stdout.slice(0, end);
    if (label === 'failed' && text) throw failure(text);
    const said = clean(stderr.trim()) || 'it said nothing, or `run` cut its output';
    const message = `The session did not finish a script (exit code ${exitCode}): ${said}.`;
    throw new ToolError('unavailable', message);
  }

  async report(script: string, programs: string): Promise<Report> {
    return this.parse(await this.output(script, programs));
  }

  parse(output: string): Report {
    return output
      .split(this.tag)
      .slice(1)
      .map((record) => {
        const bar = record.indexOf('|');
        return [record.slice(0, bar), record.slice(bar + 1).replace(/\n$/, '')];
      });
  }

  run(options: SessionCommand): Promise<SessionRunResult> {
    const { session } = this;
    const { run, spawn } = session;
    if (run) return using('run', async () => checked(await run.call(session, options)));
    if (!spawn) throw lacking('the method `run` or `spawn`');
    return using('spawn', async () => {
      const process = await spawn.call(session, options);
      const text = (stream: ReadableStream): Promise<string> => new Response(stream).text();
      const all = [text(process.stdout), text(process.stderr), process.wait()] as const;
      const [stdout, stderr, { exitCode }] = await Promise.all(all);
      return { exitCode, stdout, stderr };
    });
  }
}

/** Calls one of a session's methods, and explains what it throws. */
export async function using<T>(method: string, work: () => PromiseLike<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    const reason = messageOf(cause);
    if (method.endsWith('File') && (REFUSED.test(reason) || FULL.test(reason)))
      throw refusal(reason);
    const message = `The session failed in \`${method}\`: ${clean(reason).replace(/\.$/, '')}.`;
    const isSetUpWrong = cause instanceof ToolError && cause.code === 'invalid_config';
    throw new ToolError(isSetUpWrong ? 'invalid_config' : 'unavailable', message);
  }
}

export function lacking(what: string): ToolError {
  return new ToolError('invalid_config', `The session lacks ${what}, which this call needs.`);
}

function checked(result: SessionRunResult): SessionRunResult {
  if (typeof result?.stdout !== 'string') throw new Error('its result has no `stdout`');
  return { ...result, stderr: result.stderr ?? '' };
}

function failure(report: string): ToolError {
  const space = report.indexOf(' ');
  const [code, text] = [report.slice(0, space), report.slice(space + 1)];
  if (code === 'lacks') return lacking(`the program \`${text}\``);
  return code === 'io' ? refusal(text) : new ToolError(code as ToolErrorCode, text);
}

/** For what a program or a file method says of a file. */
function refusal(said: string): ToolError {
  const code = REFUSED.test(said) ? 'permission_denied' : ABSENT.test(said) ? 'not_found' : 'io';
  return new ToolError(code, `The session refused: ${clean(said)}.`);
}

function clean(text: string): string {
  return native.maskPasswords(text.toWellFormed()).slice(0, MAX_MESSAGE_LENGTH).toWellFormed();
}
