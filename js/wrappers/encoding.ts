// Values as text, for keys and for cached results. It is JSON, with `{ "$type", "value" }` for what
// JSON would lose. Redis holds this text, so a change here needs a new version in redis-store.ts.

import { createHash, randomUUID } from 'node:crypto';

/** How each tagged value is rebuilt. */
const DECODERS: Readonly<Record<string, (value: never) => unknown>> = {
  undefined: () => undefined,
  number: (text: string) => Number(text),
  bigint: (text: string) => BigInt(text),
  Date: (time: number) => new Date(time),
  URL: (href: string) => new URL(href),
  Buffer: (base64: string) => Buffer.from(base64, 'base64'),
  Uint8Array: (base64: string) => new Uint8Array(Buffer.from(base64, 'base64')),
  Set: (items: unknown[]) => new Set(items),
  Map: (entries: [unknown, unknown][]) => new Map(entries),
  Object: (entries: [string, unknown][]) => Object.fromEntries(entries),
};

interface Style {
  sortsKeys: boolean;
  /** Stands in for what text cannot hold: a function, a symbol, a class instance or a cycle. */
  opaque(value: unknown): unknown;
}

/** Instances within instances soon lead to sockets, and from there to the whole process. */
const MAX_INSTANCE_DEPTH = 2;

const identities: WeakMap<object, string> = new WeakMap();

/** Text that `decode` makes an equal value from, or `undefined` if there is none. */
export function encode(value: unknown): string | undefined {
  let isExact = true;
  const opaque = (): void => {
    isExact = false;
  };
  const json = toJson(value, { sortsKeys: false, opaque }, new Set());
  return isExact ? JSON.stringify(json) : undefined;
}

export function decode(text: string): unknown {
  return fromJson(JSON.parse(text));
}

/** Equal for equal data, whatever the order of its keys. Others count by identity and fields. */
export function digest(...values: unknown[]): string {
  const json = toJson(values, { sortsKeys: true, opaque: identify }, new Set());
  return createHash('sha256').update(JSON.stringify(json)).digest('hex');
}

function identify(value: unknown, depth = 0): unknown {
  const object = Object(value);
  // Random and not counted, so that it is unlike any in another process that shares the store.
  const id = identities.get(object) ?? randomUUID();
  identities.set(object, id);
  // One session object may serve one user after another.
  const style = { sortsKeys: true, opaque: (inner: unknown) => identify(inner, depth + 1) };
  const fields = Object.entries(object).flatMap(([name, field]) => {
    if (Object(field) !== field) return [[name, String(field)]];
    return depth < MAX_INSTANCE_DEPTH ? [[name, toJson(field, style, new Set([object]))]] : [];
  });
  return { $type: 'identity', value: [id, fields] };
}

function toJson(value: unknown, style: Style, ancestors: Set<unknown>): unknown {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value === 'number' && Number.isFinite(value)) return value;
  if (typeof value === 'number' || typeof value === 'bigint') {
    return { $type: typeof value, value: String(value) };
  }
  if (value === undefined) return { $type: 'undefined' };
  if (typeof value !== 'object' || ancestors.has(value)) return style.opaque(value);
  ancestors.add(value);
  const json = objectToJson(value, style, (part) => toJson(part, style, ancestors));
  ancestors.delete(value);
  return json;
}

function objectToJson(value: object, style: Style, convert: (part: unknown) => unknown): unknown {
  if (Array.isArray(value)) return Array.from(value, convert);
  const prototype = Object.getPrototypeOf(value);
  const tagged = (content: unknown): unknown => ({
    $type: value.constructor.name,
    value: convert(content),
  });
  switch (prototype) {
    case Date.prototype:
      return tagged(Number(value));
    case URL.prototype:
      return tagged(String(value));
    case Buffer.prototype:
    case Uint8Array.prototype:
      return tagged(Buffer.from(value as Uint8Array).toString('base64'));
    case Set.prototype:
    case Map.prototype:
      return tagged([...(value as Iterable<unknown>)]);
  }
  const isPlain = prototype === null || prototype === Object.prototype;
  const hidesFields = Reflect.ownKeys(value).length !== Object.keys(value).length;
  if (!isPlain || hidesFields) return style.opaque(value);
  const entries = Object.entries(value).map(([name, field]) => [name, convert(field)] as const);
  if (style.sortsKeys) entries.sort(([a], [b]) => (a < b ? -1 : 1));
  return '$type' in value ? { $type: 'Object', value: entries } : Object.fromEntries(entries);
}

function fromJson(json: unknown): unknown {
  if (typeof json !== 'object' || json === null) return json;
  const fields = json as Record<string, unknown>;
  // Not a reviver, which would drop the fields that are `undefined`.
  for (const name of Object.keys(fields)) fields[name] = fromJson(fields[name]);
  if (!('$type' in fields)) return fields;
  const rebuild = DECODERS[String(fields.$type)];
  if (!rebuild) throw new TypeError('The text holds a value of an unknown type.');
  return rebuild(fields.value as never);
}
