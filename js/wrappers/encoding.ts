// Values as text, for keys and for cached results. It is JSON, with `{ "$type", "value" }` for what
// JSON would lose. Redis holds this text, so a change here needs a new version in redis-store.ts.

import { createHash } from '../binding/builtins.js';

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
const MAX_INSTANCES = 256;
/** Built-in classes whose entries are in no field. */
const COLLECTIONS = ['Map', 'Set', 'Headers', 'URLSearchParams', 'FormData'];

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

/**
 * Equal for equal data, whatever the order of its keys. Others count by identity and fields.
 * Values that hold too many of those to compare are equal to nothing.
 */
export function digest(...values: unknown[]): string {
  const met: Set<object> = new Set();
  const convert = (value: unknown): unknown => toJson(value, style, new Set());
  const style: Style = {
    sortsKeys: true,
    opaque(value) {
      const object = Object(value);
      if (met.has(object)) return { $type: 'identity', value: [identityOf(object)] };
      if (met.add(object).size > MAX_INSTANCES) return crypto.randomUUID();
      // One session object may serve one user after another.
      return { $type: 'identity', value: [identityOf(object), fieldsOf(object).map(convert)] };
    },
  };
  return createHash('sha256')
    .update(JSON.stringify(convert(values)))
    .digest('hex');
}

/** Random and not counted, so that it is unlike any in another process that shares the store. */
function identityOf(object: object): string {
  const id = identities.get(object) ?? crypto.randomUUID();
  identities.set(object, id);
  return id;
}

/** Hidden fields too, but no hidden getter is run. */
function fieldsOf(object: object): unknown[] {
  const hidden = (typeof object === 'function' ? [] : Reflect.ownKeys(object)).flatMap((name) => {
    const field = Object.getOwnPropertyDescriptor(object, name);
    return typeof name === 'string' && field?.enumerable ? [] : [[name, field?.value]];
  });
  // A prototype has its class's tag, and no entries.
  const isCollection =
    COLLECTIONS.includes(Object(object)[Symbol.toStringTag]) &&
    !Object.hasOwn(object, Symbol.toStringTag);
  const entries = isCollection ? [...(object as Iterable<unknown>)] : [];
  const text = (part: unknown): unknown => (typeof part === 'symbol' ? String(part) : part);
  return [...entries, ...[...Object.entries(object), ...hidden].map((pair) => pair.map(text))];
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
