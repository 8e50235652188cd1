// The option `session`, and the sandbox that `ai` 7 hands a call.

import { invalidOptions, type Rule } from '../binding/options.js';
import type { CallOptions } from '../types.js';
import type { Session } from './types.js';

export const SESSION: Rule = [
  'a sandbox session, which has the method `run` or `spawn`',
  (value) => ['run', 'spawn'].some((name) => typeof Object(value)[name] === 'function'),
];

/** The tool's own description tells of the host's system and sandbox. */
export const COMMANDS_IN_SESSION = 'In a sandbox, run a shell line. No terminal; no cd lasts.';

/** The session that a call works in, if any. `own` is the tool's option, as it is for this call. */
export function sessionOf(own: unknown, call: CallOptions | undefined): Session | undefined {
  if (own !== undefined) return own === false ? undefined : (own as Session);
  const given = call?.experimental_sandbox ?? undefined;
  const [expected, accepts] = SESSION;
  if (given === undefined || accepts(given)) return given as Session | undefined;
  throw invalidOptions(`\`experimental_sandbox\` must be ${expected}`);
}

/** Fails unless the option is one that this tool can use. */
export function checkSession(options: object, takesRoot: boolean, hasAdapter: boolean): void {
  if (!('session' in options)) return;
  const { session } = options;
  const [expected, accepts] = SESSION;
  if (!takesRoot) throw invalidOptions('`session` is only for the file and command tools');
  // A session that is missing by mistake would hand the model the host.
  if (session !== false && typeof session !== 'function' && !accepts(session)) {
    throw invalidOptions(`\`session\` must be ${expected}, a function that gives one, or false`);
  }
  if (session !== false && hasAdapter) throw invalidOptions('give `fs` or `session`, not both');
}
