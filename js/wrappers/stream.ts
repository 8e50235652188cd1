// The AI SDK takes a tool for a streaming one if `execute` returns an async iterable at once. A
// wrapper that first waits for something has to choose what to return before the tool has run.

/** What an `execute` returns. A function that is not declared `async` shows it only when called. */
export interface Shape {
  kind: 'promise' | 'generator' | 'unseen' | 'seenValue' | 'seenStream';
}

export function shapeOf(execute: object): Shape {
  const tag = Reflect.get(execute, Symbol.toStringTag);
  if (tag === 'AsyncGeneratorFunction') return { kind: 'generator' };
  return { kind: tag === 'AsyncFunction' ? 'promise' : 'unseen' };
}

export function noteOutcome(shape: Shape, outcome: unknown): void {
  if (shape.kind !== 'unseen' && shape.kind !== 'seenValue') return;
  shape.kind = isStream(outcome) ? 'seenStream' : 'seenValue';
}

export function isStream(value: unknown): value is AsyncIterable<unknown> {
  return typeof (value as AsyncIterable<unknown> | null)?.[Symbol.asyncIterator] === 'function';
}

/** The result of a run: the last item, if it is a stream. */
export async function lastOf(work: Promise<unknown>): Promise<unknown> {
  let last: unknown;
  for await (last of itemsOf(() => work));
  return last;
}

/** The items of a stream, or a plain result as the only item. */
async function* itemsOf(start: () => unknown): AsyncGenerator<unknown> {
  const outcome = await start();
  if (isStream(outcome)) yield* outcome;
  else yield outcome;
}

/** Starts a run, and returns it in the shape that the wrapped `execute` has. */
export function deliver(shape: Shape, start: () => Promise<unknown>): unknown {
  if (shape.kind === 'generator') return itemsOf(start);
  // First, because a wrapper that does not wait has called the tool by the time this returns.
  const work = start();
  if (shape.kind === 'promise') return work;
  if (shape.kind === 'seenValue') return lastOf(work);
  // It may turn out either way, so it can be both awaited and iterated.
  work.catch(() => {});
  return Object.assign(work, { [Symbol.asyncIterator]: () => itemsOf(() => work) });
}
