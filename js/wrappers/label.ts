import { isText } from '../binding/options.js';
import type { Settings } from '../binding/tool.js';
import { jsonSchemaOf } from './foreign-schema.js';
import type { Inner } from './wrap.js';

/** Gives what tells a tool from the others in a store. It can hold a key, so store its digest. */
export function labelOf({ properties, traits: { settings, variesByCall } }: Inner): Settings {
  const { name, description, inputSchema, parameters } = properties;
  const title = isText(name)
    ? name
    : [isText(description) ? description : null, schemaText(inputSchema ?? parameters)];
  if (!settings) return () => title;
  if (!variesByCall) return (call) => [title, settings(call)];
  return async (call) => [title, await settings(call)];
}

function schemaText(schema: unknown): string | null {
  try {
    return JSON.stringify(jsonSchemaOf(schema, 'input'));
  } catch {
    // Not every schema has a JSON form, and such a tool can be cached all the same.
    return null;
  }
}
