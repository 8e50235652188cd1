// Tells one sandbox from another, for locks, jobs and cached results.

import type { Session } from './types.js';

/** A session may give its own id under this key, where several objects reach one sandbox. */
export const SESSION_ID: unique symbol = Symbol.for('toolbox-native.session');

const ids: WeakMap<Session, string> = new WeakMap();

export function sessionId(session: Session & { [SESSION_ID]?: unknown }): string {
  const own = session[SESSION_ID];
  const id = typeof own === 'string' ? own : (ids.get(session) ?? crypto.randomUUID());
  ids.set(session, id);
  return id;
}
