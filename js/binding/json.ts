// Inputs and results as they cross to the addon and back.

import type { Unchecked } from '../types.js';
import { messageOf, ToolError } from './error.js';

/** One line of JSON. A long `content` may follow it as plain text. */
export function parseResult(reply: string): unknown {
  const end = reply.indexOf('\n');
  if (end < 0) return JSON.parse(reply);
  return Object.assign(JSON.parse(reply.slice(0, end)), { content: reply.slice(end + 1) });
}

/** The reverse of `parseResult`. Escaping a file's text would take most of the time of `toText`. */
export function writeResult(result: Unchecked): string {
  if (result?.constructor !== Object || typeof result.content !== 'string' || result.toJSON) {
    return storedJson(result);
  }
  return `${storedJson({ ...result, content: '' })}\n${result.content}`;
}

/** A host that shortens stored results can leave half of a surrogate pair, which Rust refuses. */
function storedJson(result: unknown): string {
  // A replacer is slow, and `stringify` escapes only such halves in this way.
  const json = JSON.stringify(result ?? null);
  if (!json.includes('\\ud')) return json;
  const wellFormed = (_: string, value: unknown): unknown =>
    typeof value === 'string' ? value.toWellFormed() : value;
  return JSON.stringify(result, wellFormed);
}

export function serializeInput(input: unknown): string {
  try {
    return JSON.stringify(input ?? {}) ?? 'null';
  } catch (cause) {
    throw new ToolError('invalid_input', `The input is not JSON: ${messageOf(cause)}`, { cause });
  }
}
