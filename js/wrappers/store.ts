type Eventually<T> = T | Promise<T>;

/** Where `cached` and `rateLimited` keep their state. Keys are SHA-256 digests in hex. */
export interface Store {
  /** The text kept under a key, unless it has expired. Counts as a use. */
  get(key: string): Eventually<string | undefined>;
  /** Keeps text for `ttl` ms, and drops the least recently used entries beyond `maxSize`. */
  set(key: string, text: string, limits: { ttl: number; maxSize: number }): Eventually<void>;
  /**
   * Atomically records a start and gives 0, unless `maxCalls` started in the last `windowMs`. Then
   * it gives the milliseconds until there is room.
   */
  take(key: string, limits: { maxCalls: number; windowMs: number }): Eventually<number>;
}

/** The store of one wrapper. It sweeps when it is used, and so needs no timer. */
export function memoryStore(): Store {
  /** In order of last use. */
  const entries: Map<string, { text: string; expires: number }> = new Map();
  /** The start times in each window, in order of the latest. */
  const windows: Map<string, number[]> = new Map();
  return {
    get(key) {
      const entry = entries.get(key);
      entries.delete(key);
      if (!entry || entry.expires <= performance.now()) return undefined;
      entries.set(key, entry);
      return entry.text;
    },

    set(key, text, { ttl, maxSize }) {
      const now = performance.now();
      entries.delete(key);
      entries.set(key, { text, expires: now + ttl });
      dropWhile(entries, ({ expires }) => entries.size > maxSize || expires <= now);
    },

    take(key, { maxCalls, windowMs }) {
      const now = performance.now();
      const timeLeft = (start = now): number => windowMs - (now - start);
      dropWhile(windows, (starts) => timeLeft(starts.at(-1)) <= 0);
      const starts = windows.get(key) ?? [];
      while (starts.length > 0 && timeLeft(starts[0]) <= 0) starts.shift();
      if (starts.length >= maxCalls) return timeLeft(starts[0]);
      starts.push(now);
      windows.delete(key);
      windows.set(key, starts);
      return 0;
    },
  };
}

function dropWhile<Value>(map: Map<string, Value>, isDone: (value: Value) => boolean): void {
  for (const [key, value] of map) {
    if (!isDone(value)) return;
    map.delete(key);
  }
}
