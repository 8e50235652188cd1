/** One listener a signal, because Node warns of a leak when parallel calls add more than ten. */
const waiting: WeakMap<AbortSignal, Set<() => void>> = new WeakMap();

function notify(this: AbortSignal): void {
  for (const react of waiting.get(this) ?? []) react();
}

/** Calls `react` when the signal aborts, until the returned function is called. */
export function onAbort(signal: AbortSignal, react: () => void): () => void {
  const reactions = waiting.get(signal) ?? new Set();
  waiting.set(signal, reactions.add(react));
  signal.addEventListener('abort', notify);
  return () => {
    reactions.delete(react);
    if (reactions.size === 0) signal.removeEventListener('abort', notify);
  };
}

/** Settles as `work` does, unless the signal aborts first. */
export function untilAborted<T>(
  work: T | PromiseLike<T>,
  signal: AbortSignal | undefined,
): Promise<T> {
  if (!signal) return Promise.resolve(work);
  let release = (): void => {};
  return new Promise<T>((resolve, reject) => {
    if (signal.aborted) reject(signal.reason);
    release = onAbort(signal, () => reject(signal.reason));
    Promise.resolve(work).then(resolve, reject);
  }).finally(release);
}
