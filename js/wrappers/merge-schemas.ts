// The input schema of a composed tool. It guides the model; each part's own schema still decides.

import { isDeepStrictEqual } from '../binding/builtins.js';
import { invalidOptions, isRecord } from '../binding/options.js';
import type { JsonSchema } from './foreign-schema.js';

/** Keywords that say what kind of value a field holds, beside `type`. */
const STRUCTURE: readonly string[] = ['anyOf', 'oneOf', 'allOf', '$ref'];

export function mergeSchemas(parts: readonly JsonSchema[]): JsonSchema {
  const fields: Map<string, JsonSchema> = new Map();
  const definitions: Record<string, JsonSchema> = {};
  for (const [index, given] of parts.entries()) {
    const isOpen = !given.properties && isRecord(given.additionalProperties);
    if (given.type !== 'object' || isOpen || STRUCTURE.some((keyword) => keyword in given)) {
      throw invalidOptions(`the input of \`tools[${index}]\` must be an object with named fields`);
    }
    const part = rehome(given, `part${index}`, definitions);
    for (const [name, field] of Object.entries<JsonSchema>(part.properties ?? {})) {
      const earlier = fields.get(name);
      fields.set(name, earlier ? mergeField(earlier, field, name) : field);
    }
  }
  return {
    type: 'object',
    properties: Object.fromEntries(fields),
    required: [...new Set(parts.flatMap((part) => part.required ?? []))],
    additionalProperties: false,
    ...(Object.keys(definitions).length > 0 && { definitions }),
  };
}

/** A copy of a part. One that refers to itself goes into `definitions`, and refers to that. */
function rehome(part: JsonSchema, name: string, definitions: JsonSchema): JsonSchema {
  let hasReferences = false;
  const { $schema: _, ...copy } = JSON.parse(JSON.stringify(part), (keyword, value) => {
    if (keyword !== '$ref' || typeof value !== 'string' || !value.startsWith('#')) return value;
    hasReferences = true;
    return `#/definitions/${name}${value.slice(1)}`;
  });
  if (hasReferences) definitions[name] = copy;
  return copy;
}

/** The schema of a value that two parts both take. */
function mergeField(a: JsonSchema, b: JsonSchema, path: string): JsonSchema {
  const clash = (how: string): Error =>
    invalidOptions(`the tools clash over \`${path}\`, which has ${how} in each`);
  const merged = { ...b, ...a };
  const [kindA, kindB] = [kindOf(a), kindOf(b)];
  if (kindA && kindB && kindA !== kindB) throw clash('a different type');
  if (b.type === 'integer') merged.type = 'integer';

  const [valuesA, valuesB] = [a, b].map((field) => ('const' in field ? [field.const] : field.enum));
  if (valuesA && valuesB) {
    merged.enum = valuesA.filter((value: unknown) =>
      valuesB.some((other: unknown) => isDeepStrictEqual(value, other)),
    );
    if (merged.enum.length === 0) throw clash('different values');
  }
  for (const [keyword, bound] of Object.entries(b)) {
    if (typeof bound !== 'number' || typeof a[keyword] !== 'number') continue;
    if (/^(min|exclusiveMin)/.test(keyword)) merged[keyword] = Math.max(a[keyword], bound);
    if (/^(max|exclusiveMax)/.test(keyword)) merged[keyword] = Math.min(a[keyword], bound);
  }
  if (merged.minimum > merged.maximum) throw clash('a different range');
  if (a.description && b.description && !a.description.includes(b.description)) {
    merged.description = `${a.description}\n${b.description}`;
  }
  if (isRecord(a.items) && isRecord(b.items))
    merged.items = mergeField(a.items, b.items, `${path}[]`);
  if (a.properties && b.properties) {
    const names = Object.keys(a.properties);
    if (!isDeepStrictEqual(names.toSorted(), Object.keys(b.properties).sort())) {
      throw clash('different fields');
    }
    merged.properties = Object.fromEntries(
      names.map((name) => [
        name,
        mergeField(a.properties[name], b.properties[name], `${path}.${name}`),
      ]),
    );
    merged.required = [...new Set([...(a.required ?? []), ...(b.required ?? [])])];
  }
  return merged;
}

/** The JSON types that a field takes, or nothing if it names none. */
function kindOf(field: JsonSchema): string {
  const choices: JsonSchema[] | undefined = field.anyOf ?? field.oneOf;
  const types: string[] = choices?.map(kindOf) ?? [field.type ?? []].flat();
  return [...new Set(types.map((type) => type.replace('integer', 'number')))].sort().join();
}
