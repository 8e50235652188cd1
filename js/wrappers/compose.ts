import { onAbort } from '../binding/abort.js';
import { isDeepStrictEqual } from '../binding/builtins.js';
import { deriveCall } from '../binding/by-call.js';
import { conversationOf } from '../binding/conversation.js';
import { ToolError } from '../binding/error.js';
import {
  invalidOptions,
  isRecord,
  isText,
  isToolName,
  type Rule,
  TEXT,
  TOOL_NAME,
} from '../binding/options.js';
import { hostSchema } from '../binding/schema.js';
import type { Settings } from '../binding/tool.js';
import type { CallOptions, Effect, Tool } from '../types.js';
import { jsonSchemaOf, validate } from './foreign-schema.js';
import { labelOf } from './label.js';
import { mergeSchemas } from './merge-schemas.js';
import { checkAllOptions, FUNCTION } from './options.js';
import { lastOf } from './stream.js';
import type { AnyTool, InputOf, ResultOf } from './types.js';
import { type Inner, type Run, reject, unwrap, wrap } from './wrap.js';

export interface ComposeOptions<Parts extends readonly AnyTool[], Result> {
  /** They run in parallel, each with the fields that its own schema names. */
  tools: readonly [...Parts];
  /** Makes the result from those of the tools, which it gets in their order. */
  combine: (...results: NoInfer<{ -readonly [N in keyof Parts]: ResultOf<Parts[N]> }>) => Result;
  /** Default: the tools' names joined by `_and_`, or `composed_tool`. */
  name?: string | undefined;
  /** Default: the tools' descriptions. */
  description?: string | undefined;
}

type JoinedInput<Parts extends readonly unknown[]> = Parts extends readonly [
  infer First,
  ...infer Rest,
]
  ? (string extends keyof InputOf<First> ? unknown : InputOf<First>) & JoinedInput<Rest>
  : Parts extends readonly []
    ? unknown
    : InputOf<Parts[number]>;

interface Part extends Inner {
  schema: unknown;
  fields: readonly string[];
}

/** From the most to the least. */
const EFFECTS: readonly Effect[] = ['destroys', 'writes', 'reads'];

/** The most that every provider accepts. */
const MAX_DESCRIPTION = 1024;

const RULES: Readonly<Record<keyof ComposeOptions<[], unknown>, Rule>> = {
  tools: ['a list of one tool or more', (value) => Array.isArray(value) && value.length > 0],
  combine: FUNCTION,
  name: TOOL_NAME,
  description: TEXT,
};

/** One tool that runs several in parallel. Its input has the fields of them all. */
export function composeTool<Parts extends readonly AnyTool[], Result>(
  options: ComposeOptions<Parts, Result>,
): Tool<JoinedInput<Parts>, Awaited<Result>> {
  checkAllOptions(options, RULES, ['tools', 'combine']);
  const combine = options.combine as (...results: unknown[]) => Result;
  const described = options.tools.map(describePart);
  const parts = described.map(([part]) => part);
  const merged = mergeSchemas(described.map(([, json]) => json));
  /** Each part's share of an input that has been validated. A transform must not run twice. */
  const shares: WeakMap<object, unknown[]> = new WeakMap();

  async function check(input: unknown): Promise<object> {
    if (shares.has(input as object)) return input as object;
    const fields = knownFields(input ?? {}, Object.keys(merged.properties));
    const own = await Promise.all(
      parts.map((part) => {
        const entries = [...fields].filter(([name]) => part.fields.includes(name));
        return validate(part.schema, Object.fromEntries(entries));
      }),
    );
    const whole = Object.fromEntries(own.flatMap((share) => Object.entries(share ?? {})));
    // No one part's reading may stand for a field, or two different inputs would look the same.
    for (const [name, value] of Object.entries(whole)) {
      const isDisputed = own
        .map(Object)
        .some(
          (share, index) =>
            (Object.hasOwn(share, name) || parts[index]?.fields.includes(name)) &&
            !isDeepStrictEqual(share[name], value),
        );
      if (isDisputed && fields.has(name)) whole[name] = fields.get(name);
      else if (isDisputed) delete whole[name];
    }
    shares.set(whole, own);
    return whole;
  }

  const run: Run = async (input, call) => {
    call?.abortSignal?.throwIfAborted();
    // The parts get inputs of their own, but it is this one that later steps will see.
    conversationOf(input, call);
    const inputs = shares.get(await check(input)) ?? [];
    return combine(...(await runTogether(parts, inputs, call)));
  };
  const schema = hostSchema(() => structuredClone(merged), check);
  return wrap({
    properties: {
      name: options.name ?? nameOf(parts),
      description: options.description ?? descriptionOf(parts),
      inputSchema: schema,
      parameters: schema,
      effect: EFFECTS.find((effect) => parts.some((part) => effectOf(part) === effect)),
    },
    run,
    traits: {
      hasEffects: parts.some(({ traits }) => traits.hasEffects),
      ignoresContext: parts.every(({ traits }) => traits.ignoresContext),
      settings: settingsOf(parts, String(combine)),
      variesByCall: parts.some(({ traits }) => traits.variesByCall),
      shape: { kind: 'promise' },
      refuse: reject,
    },
  });
}

function settingsOf(parts: readonly Part[], combine: string): Settings {
  const labels = parts.map((part): Settings => {
    const label = labelOf(part);
    if (!part.traits.variesByCall) return label;
    return async (call) => label(deriveCall(call, await contextFor(part, call)));
  });
  return (call) => {
    const all = labels.map((label) => label(call));
    const isPromised = all.some((label) => label instanceof Promise);
    return isPromised ? Promise.all(all).then((known) => [combine, known]) : [combine, all];
  };
}

function describePart(tool: AnyTool, index: number): [Part, Record<string, unknown>] {
  const inner = unwrap(tool);
  const { inputSchema, parameters, needsApproval } = inner.properties;
  if (needsApproval) {
    throw invalidOptions(
      `\`tools[${index}]\` has \`needsApproval\`, which the host would never see. ` +
        'Set it on the composed tool instead',
    );
  }
  const schema = inputSchema ?? parameters;
  const json = jsonSchemaOf(schema, 'input');
  return [{ ...inner, schema, fields: Object.keys(json.properties ?? {}) }, json];
}

/** The input's fields by the names that the schema has. */
function knownFields(input: unknown, names: readonly string[]): Map<string, unknown> {
  const invalid = (problem: string): Error =>
    new ToolError('invalid_input', `Invalid input: ${problem}.`);
  if (!isRecord(input)) throw invalid('expected an object');
  const fields: Map<string, unknown> = new Map();
  for (const [given, value] of Object.entries(input)) {
    if (value === undefined) continue;
    const camelCase = given.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
    const name = [given, camelCase].find((spelling) => names.includes(spelling));
    if (name === undefined) {
      throw invalid(
        `\`${given.slice(0, 80)}\` is unknown. The known fields are: ${names.join(', ')}`,
      );
    }
    if (fields.has(name)) throw invalid(`\`${name}\` is given twice, in two spellings`);
    fields.set(name, value);
  }
  return fields;
}

/** The first failure aborts the other parts, whose results nobody would see. */
async function runTogether(
  parts: readonly Part[],
  inputs: readonly unknown[],
  call: CallOptions | undefined,
): Promise<unknown[]> {
  const contexts = await Promise.all(parts.map((part) => contextFor(part, call)));
  const signal = call?.abortSignal;
  signal?.throwIfAborted();
  const controller = new AbortController();
  const release = signal && onAbort(signal, () => controller.abort(signal.reason));
  try {
    return await Promise.all(
      parts.map((part, index) => {
        const options = deriveCall(call, { ...contexts[index], abortSignal: controller.signal });
        return lastOf(part.run(inputs[index], options));
      }),
    );
  } catch (error) {
    controller.abort(error);
    throw error;
  } finally {
    release?.();
  }
}

/** `ai` 7 holds a tool's context to its `contextSchema`, but does not see those of the parts. */
async function contextFor(part: Part, call: CallOptions | undefined): Promise<CallOptions> {
  const { contextSchema } = part.properties;
  if (!contextSchema || !call || !('context' in call)) return {};
  const context = await validate(contextSchema, call.context).catch(() => {
    throw invalidOptions("the call's context does not fit the `contextSchema` of a composed tool");
  });
  return { context };
}

/** A tool that does not say could do anything. */
function effectOf({ properties }: Part): Effect {
  return EFFECTS.find((effect) => effect === properties.effect) ?? 'destroys';
}

function nameOf(parts: readonly Part[]): string {
  const names = parts.map(({ properties }) => properties.name);
  const joined = names.join('_and_');
  return names.every(isText) && isToolName(joined) ? joined : 'composed_tool';
}

function descriptionOf(parts: readonly Part[]): string {
  const opening = 'Does all of these at once, and gives one result:';
  const share = Math.floor((MAX_DESCRIPTION - opening.length) / parts.length) - '\n- '.length;
  const lines = parts
    .map(({ properties }) => properties.description)
    .filter(isText)
    .map((text) =>
      text.length > share ? `${text.slice(0, share - 1).replace(/\s+\S*$/, '')}…` : text,
    );
  return [opening, ...lines].join('\n- ');
}
