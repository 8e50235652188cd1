// Calls a session's methods. One that is absent, or says that it is not supported, counts as missing.

import { messageOf, ToolError } from '../binding/error.js';
import { native } from '../binding/native.js';
import type { Session, SessionCommand, SessionProcess, SessionRunResult } from './types.js';

type Method = keyof Session;
type Request<Name extends Method> = Parameters<NonNullable<Session[Name]>>[0];
type Reply<Name extends Method> = Awaited<ReturnType<NonNullable<Session[Name]>>>;

export const MISSING: unique symbol = Symbol('missing');

const MAX_MESSAGE_LENGTH = 1_000;
const UNSUPPORTED: RegExp = /not (yet )?(support|implement)|unsupported|unimplemented/i;
const ABOUT_INPUT: RegExp = /stdin|standard input/i;
const REFUSED: RegExp = /permission denied|not permitted|read-only|EACCES|EPERM|EROFS/i;
const ABSENT: RegExp = /no such file|not a directory|ENOENT|ENOTDIR/i;
const FULL: RegExp = /no space left|quota exceeded|ENOSPC/i;

/** What each session has refused, which spares it another attempt. */
const unsupported: WeakMap<Session, Set<Method | 'stdin'>> = new WeakMap();

export async function attempt<Name extends Method>(
  session: Session,
  name: Name,
  request: Request<Name>,
): Promise<Reply<Name> | typeof MISSING> {
  const method = session[name];
  if (typeof method !== 'function' || unsupported.get(session)?.has(name)) return MISSING;
  try {
    return await Reflect.apply(method, session, [request]);
  } catch (thrown) {
    const reason = messageOf(thrown);
    const isForInput = 'stdin' in request && (ABOUT_INPUT.test(reason) || UNSUPPORTED.test(reason));
    if (isForInput || (UNSUPPORTED.test(reason) && !/operation not supported/i.test(reason))) {
      unsupported.set(
        session,
        (unsupported.get(session) ?? new Set()).add(isForInput ? 'stdin' : name),
      );
      return MISSING;
    }
    const isAboutFile = 'path' in request && (REFUSED.test(reason) || FULL.test(reason));
    throw isAboutFile ? refusal(reason) : failure(name, thrown);
  }
}

/** After any other failure the command may have started, so only a refusal of input is tried again. */
export async function spawn(
  session: Session,
  options: SessionCommand,
  wantsInput: boolean,
): Promise<SessionProcess | typeof MISSING> {
  const triesInput = wantsInput && !unsupported.get(session)?.has('stdin');
  const process = triesInput
    ? await attempt(session, 'spawn', { ...options, stdin: true })
    : MISSING;
  return process === MISSING ? attempt(session, 'spawn', options) : process;
}

export async function run(session: Session, options: SessionCommand): Promise<SessionRunResult> {
  const result = await attempt(session, 'run', options);
  if (result !== MISSING) {
    if (typeof result?.stdout !== 'string') throw failure('run', 'its result has no `stdout`');
    return { ...result, stderr: result.stderr ?? '' };
  }
  const process = await attempt(session, 'spawn', options);
  if (process === MISSING) throw lacking('the method `run` or `spawn`');
  const text = (stream: ReadableStream): Promise<string> => new Response(stream).text();
  const [stdout, stderr, { exitCode }] = await using('spawn', () =>
    Promise.all([text(process.stdout), text(process.stderr), process.wait()]),
  );
  return { exitCode, stdout, stderr };
}

/** Uses a part of a spawned process, and explains what it throws. */
export async function using<T>(part: string, work: () => PromiseLike<T>): Promise<T> {
  try {
    return await work();
  } catch (thrown) {
    throw failure(part, thrown);
  }
}

export function lacking(what: string): ToolError {
  return new ToolError('invalid_config', `The session lacks ${what}, which this call needs.`);
}

/** For what a program or a file method says of a file. */
export function refusal(said: string): ToolError {
  const code = REFUSED.test(said) ? 'permission_denied' : ABSENT.test(said) ? 'not_found' : 'io';
  return new ToolError(code, `The session refused: ${clean(said)}.`);
}

/** A session's own words, fit for a message. */
export function clean(text: string): string {
  const masked = native.maskPasswords(text.toWellFormed().trim());
  return masked.slice(0, MAX_MESSAGE_LENGTH).toWellFormed().replace(/\.$/, '');
}

function failure(part: string, thrown: unknown): ToolError {
  const isSetUpWrong = thrown instanceof ToolError && thrown.code === 'invalid_config';
  const message = `The session failed in \`${part}\`: ${clean(messageOf(thrown))}.`;
  return new ToolError(isSetUpWrong ? 'invalid_config' : 'unavailable', message);
}
