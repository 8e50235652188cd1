// Checks the options that stay in JavaScript, and serialises the rest for the addon to check.

import type { CallOptions, HookOptions } from '../types.js';
import { ToolError } from './error.js';

/** An unset variable in one of these would silently give the tool more reach. */
const NEVER_UNDEFINED: readonly string[] = ['root', 'cwd', 'scope', 'allowlist'];

/** Call options that differ with each call, or that `context` stands for. */
const NOT_OF_CALLER: readonly string[] = [
  'toolCallId',
  'messages',
  'abortSignal',
  'tracingContext',
  'experimental_context',
];

/** A test for one option, with the words that complete "must be". */
export type Rule = readonly [expected: string, accepts: (value: unknown) => boolean];

export const TEXT: Rule = ['a string that is not empty', isText];
export const BOOLEAN: Rule = ['a boolean', (value) => typeof value === 'boolean'];
export const TOOL_NAME: Rule = ['at most 64 letters, digits, underscores and hyphens', isToolName];

export function invalidOptions(problem: string): ToolError {
  return new ToolError('invalid_config', `Invalid options: ${problem}.`);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === '[object Object]';
}

export function isText(value: unknown): value is string {
  return typeof value === 'string' && value !== '';
}

export function isToolName(value: unknown): boolean {
  return isText(value) && /^[\w-]{1,64}$/.test(value);
}

/** Checks the options that `rules` names, and returns the others. */
export function checkOptions(
  options: unknown,
  rules: Readonly<Record<string, Rule>>,
): Record<string, unknown> {
  if (!isRecord(options)) throw invalidOptions('expected an object');
  const others: [string, unknown][] = [];
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined && NEVER_UNDEFINED.includes(name)) {
      throw invalidOptions(`\`${name}\` is undefined. Give it a value, or leave it out`);
    }
    const rule = Object.hasOwn(rules, name) ? rules[name] : undefined;
    if (!rule) others.push([name, value]);
    else if (value !== undefined && !rule[1](value)) {
      throw invalidOptions(`\`${name}\` must be ${rule[0]}`);
    }
  }
  return Object.fromEntries(others);
}

/** JSON that loses nothing silently: what it cannot hold is an error. */
export function serializeOptions(options: Record<string, unknown>): string {
  return JSON.stringify(options, function (this: Record<string, unknown>, name: string): unknown {
    const value = this[name];
    // An empty key tells the addon not to look for one in the environment.
    if (value === undefined) return name === 'apiKey' ? '' : undefined;
    const isScalar = ['string', 'boolean'].includes(typeof value) || Number.isFinite(value);
    if (isScalar || Array.isArray(value) || isRecord(value)) return value;
    throw invalidOptions(`\`${name}\` must be a string, number, boolean, array or plain object`);
  });
}

/** The call options with `context` set, whichever name the host gave it. */
export function hookOptions(options: CallOptions | undefined): HookOptions {
  return { ...options, context: options?.context ?? options?.experimental_context };
}

/**
 * All in the call options that could say who calls. Hosts differ in where they put that: beside the
 * context, `ai` 7 has a sandbox, and Mastra has a `requestContext` instead.
 */
export function callerOf(options: CallOptions | undefined): unknown {
  const { context, ...others } = hookOptions(options);
  const isTelling = ([name, value]: [string, unknown]): boolean =>
    value !== undefined && typeof value !== 'function' && !NOT_OF_CALLER.includes(name);
  return [context, Object.fromEntries(Object.entries(others).filter(isTelling))];
}
