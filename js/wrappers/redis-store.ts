// A store in Redis. docs/wrappers.md describes the keys, which outlive any one release: a change
// to them, to `digest` or to `encode` needs a new FORMAT.

import { invalidOptions, type Rule } from '../binding/options.js';
import type { Unchecked } from '../types.js';
import type { NoteStore } from './note-store.js';
import { checkAllOptions, DURATION } from './options.js';
import type { Store } from './store.js';
import { MAX_TIMER_MS } from './waiting.js';

/** A client or cluster of the `redis` package, from version 4 on, of `ioredis` or of `@upstash/redis`. */
export interface RedisClient {
  eval(script: string, ...rest: Unchecked[]): Promise<unknown>;
}

export interface RedisStoreOptions {
  /** Stores with the same namespace share one cache, one limit, and each scope's notes. */
  namespace: string;
  /** How long to wait for Redis before taking it to be down. Default: 1,000. */
  timeoutMs?: number | undefined;
}

const FORMAT = 'toolbox-native:v1';

/** In microseconds, by Redis's clock: those of the servers that share it may disagree. */
const NOW = `
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]`;

const CLOCK = `${NOW}
return now`;

/** KEYS: the entry, the order of use. The `=` stops Upstash's client from parsing the text. */
const GET = `${NOW}
local text = redis.call('GET', KEYS[1])
if text then redis.call('ZADD', KEYS[2], 'XX', now, KEYS[1]) end
return text and '=' .. text`;

/** KEYS: the entry, the order of use. ARGV: the text, `ttl`, `maxSize`. */
const SET = `${NOW}
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
redis.call('ZADD', KEYS[2], now, KEYS[1])
if redis.call('PTTL', KEYS[2]) < tonumber(ARGV[2]) then redis.call('PEXPIRE', KEYS[2], ARGV[2]) end
for _ = tonumber(ARGV[3]) + 1, redis.call('ZCARD', KEYS[2]) do
  redis.call('DEL', redis.call('ZPOPMIN', KEYS[2])[1])
end`;

/** What `TAKE` gives for a delay once its caller has given up. */
const TOO_LATE = -1;

/** KEYS: the start times. ARGV: `maxCalls`, `windowMs`, the deadline. Gives a delay and the time. */
const TAKE = `${NOW}
if now > tonumber(ARGV[3]) then return {${TOO_LATE}, now} end
local function timeLeft(index)
  local start = redis.call('LINDEX', KEYS[1], index)
  return start and ARGV[2] * 1000 - (now - start)
end
while (timeLeft(0) or 1) <= 0 do redis.call('LPOP', KEYS[1]) end
local delay = timeLeft('-' .. ARGV[1])
if delay then return {math.max(1, math.ceil(delay / 1000)), now} end
redis.call('RPUSH', KEYS[1], string.format('%.0f', now))
redis.call('PEXPIRE', KEYS[1], ARGV[2])
return {0, now}`;

/** Notes expire this long after their last use. */
const NOTES_TTL_MS = 30 * 24 * 3_600_000;

/** KEYS: the notes. Gives their version and text, each after a `=` as in `GET`, or neither. */
const LOAD_NOTES = `
if redis.call('PEXPIRE', KEYS[1], '${NOTES_TTL_MS}') == 0 then return {} end
local fields = redis.call('HMGET', KEYS[1], 'version', 'pad')
return {'=' .. fields[1], '=' .. fields[2]}`;

/** KEYS: the notes. ARGV: the loaded version, the new one, the text. A client may send it twice. */
const SAVE_NOTES = `
local version = redis.call('HGET', KEYS[1], 'version') or 'none'
if version == ARGV[2] then return 1 end
if version ~= ARGV[1] then return 0 end
redis.call('HSET', KEYS[1], 'version', ARGV[2], 'pad', ARGV[3])
redis.call('PEXPIRE', KEYS[1], '${NOTES_TTL_MS}')
return 1`;

const NAMESPACE: Rule = [
  'a string that is not empty and has no braces',
  (value) => typeof value === 'string' && /^[^{}]+$/.test(value),
];

/** A `store` for `cached`, `rateLimited` and `scratchpad` that many processes can share. Needs Redis 5. */
export function redisStore(client: RedisClient, options: RedisStoreOptions): Store & NoteStore {
  if (typeof client?.eval !== 'function') {
    throw invalidOptions('expected a client of `redis`, `ioredis` or `@upstash/redis`');
  }
  checkAllOptions(options, { namespace: NAMESPACE, timeoutMs: DURATION }, ['namespace']);
  const timeoutMs = Math.min(options.timeoutMs ?? 1000, MAX_TIMER_MS);
  const run = scriptRunner(client, timeoutMs);
  const take = slotTaker(run, timeoutMs);
  // The braces keep a namespace on one node of a cluster, as a script with several keys needs.
  const prefix = `${FORMAT}:{${options.namespace}}`;
  const cacheKeys = (key: string): string[] => [`${prefix}:cache:${key}`, `${prefix}:cache-order`];
  return {
    get: async (key) => (await run(GET, cacheKeys(key), []))?.toString().slice(1),
    async set(key, text, { ttl, maxSize }) {
      await run(SET, cacheKeys(key), [text, Math.ceil(ttl), maxSize]);
    },
    take: (key, limits) => take(`${prefix}:limit:${key}`, limits),
    async loadNotes(key) {
      const reply = await run(LOAD_NOTES, [`${prefix}:notes:${key}`], []);
      if (!Array.isArray(reply)) throw new Error('Redis gave an unexpected answer.');
      const [version, text = ''] = reply.map((field) => String(field).slice(1));
      return version === undefined ? undefined : { version, text };
    },
    async saveNotes(key, text, version = 'none') {
      // A count in place of a random version would repeat once the notes had expired.
      const values = [version, crypto.randomUUID(), text];
      return Number(await run(SAVE_NOTES, [`${prefix}:notes:${key}`], values)) === 1;
    },
  };
}

type RunScript = (script: string, keys: string[], values: (string | number)[]) => Promise<unknown>;

/**
 * A command cannot be taken back, and a frozen Redis runs it when it wakes. So each has a deadline
 * by Redis's own clock, and a call that was refused here uses up no quota there.
 */
function slotTaker(run: RunScript, timeoutMs: number): Store['take'] {
  /** How far Redis's clock is ahead of `performance.now()`, in milliseconds, at least. */
  let lead: number | undefined;
  const leadOf = (time: unknown): number => {
    if (!(Number(time) > 0)) throw new Error('Redis gave an unexpected answer.');
    return Number(time) / 1000 - performance.now();
  };
  return async (key, { maxCalls, windowMs }) => {
    lead ??= leadOf(await run(CLOCK, [key], []));
    // If a clock has jumped, the first answer says that it is too late, and puts `lead` right.
    for (let attempt = 0; attempt < 3; attempt++) {
      const deadline = Math.floor((performance.now() + lead + timeoutMs) * 1000);
      const reply = await run(TAKE, [key], [maxCalls, Math.ceil(windowMs), deadline]);
      const [delay, time] = Array.isArray(reply) ? reply : [];
      lead = leadOf(time);
      if (Number(delay) !== TOO_LATE) return Number(delay);
    }
    throw new Error(`Redis gave no answer in ${timeoutMs} ms.`);
  };
}

/** The clients queue commands while Redis is down, for as long as it takes. This does not. */
function scriptRunner(client: Unchecked, timeoutMs: number): RunScript {
  const isIoredis = typeof client.defineCommand === 'function';
  const isUpstash = typeof client.createScript === 'function';
  const send = (script: string, keys: string[], texts: string[]): Promise<unknown> => {
    if (isIoredis) return client.eval(script, keys.length, ...keys, ...texts);
    if (isUpstash) return client.eval(script, keys, texts);
    return client.eval(script, { keys, arguments: texts });
  };
  const isOffline = (): boolean =>
    isIoredis ? client.status !== 'ready' : client.isReady === false;
  // Until it has been ready or has failed, a client may only be making its first connection.
  let isStarting = true;
  return async (script, keys, values) => {
    if (!isStarting && isOffline()) throw new Error('The Redis client is not connected.');
    let timer: ReturnType<typeof setTimeout> | undefined;
    try {
      return await new Promise((resolve, reject) => {
        const giveUp = (): void => reject(new Error(`Redis gave no answer in ${timeoutMs} ms.`));
        // After a stall of the event loop, an answer that has arrived is read first.
        timer = setTimeout(() => setImmediate(giveUp), timeoutMs);
        send(script, keys, values.map(String)).then(resolve, reject);
      });
    } catch (error) {
      isStarting = false;
      throw error;
    } finally {
      clearTimeout(timer);
      isStarting &&= isOffline();
    }
  };
}
