// Shapes a tool of the addon's registry for the AI SDK.

import { isAbsolute } from 'node:path';
import type { Registry } from '../generated.js';
import { sessionId } from '../sessions/identity.js';
import { COMMANDS_IN_SESSION, checkSession, sessionOf } from '../sessions/option.js';
import type {
  BuiltInTool,
  CallOptions,
  Previewing,
  ReadyTool,
  Tool,
  ToolFactory,
  ToolOptions,
  Unchecked,
} from '../types.js';
import { hostApproval, judge, judgingExecutes } from './approval.js';
import { ByCall, type Values } from './by-call.js';
import type { Callbacks } from './callbacks.js';
import { nativeCall } from './error.js';
import { type Bound, execute, type SessionFinder } from './execute.js';
import { Instances } from './instances.js';
import { serializeInput, writeResult } from './json.js';
import { modelOutputOf } from './model-output.js';
import type { NativeFacts } from './native.js';
import { checkOptions, isText, type Rule, serializeOptions, TEXT, TOOL_NAME } from './options.js';
import { hostSchema } from './schema.js';
import { withUpdates } from './updates.js';

/** The key of a built-in tool's `NativeFacts`. Enumerable, so that a spread keeps it. */
export const FACTS: unique symbol = Symbol.for('toolbox-native.facts');

/** Tells a built-in tool from a spread of one that has an `execute` of its own. */
export const nativeExecutes: WeakSet<object> = new WeakSet();

/** Gives all that a tool's result depends on, besides its input. A promise if it varies by call. */
export type Settings = (call: CallOptions | undefined) => unknown;

export const nativeSettings: WeakMap<NativeFacts, Settings> = new WeakMap();

/** Ends what a built-in tool's calls have left running. */
export const nativeClosers: WeakMap<NativeFacts, () => Promise<void>> = new WeakMap();

const JS_OPTIONS: Readonly<Record<string, Rule>> = {
  name: TOOL_NAME,
  description: TEXT,
  needsApproval: [
    "a boolean, 'writes' or a function",
    (value) => typeof value === 'boolean' || value === 'writes' || typeof value === 'function',
  ],
  contextSchema: ['a schema', (value) => Object(value) === value],
  scope: [
    'a string that is not empty, or a function',
    (value) => isText(value) || typeof value === 'function',
  ],
};

const CHANGE_FILES = ['write_file', 'edit_file', 'apply_patch', 'delete_file'] as const;

type Name = keyof Registry;
type Input<N extends Name> = Registry[N]['input'];
type Result<N extends Name> = Registry[N]['result'];
type Options<N extends Name> = Registry[N]['options'];

/** What the tool of this name has besides what all have. */
export type ExtrasOf<N extends Name> = N extends (typeof CHANGE_FILES)[number]
  ? Previewing<Input<N>>
  : unknown;

/** A tool that works as it is, and makes a configured one when called. */
export function readyTool<N extends Name>(
  name: N,
  factory: object = toolFactory(name),
): ReadyTool<Input<N>, Result<N>, Options<N>, ExtrasOf<N>> {
  const properties = Object.getOwnPropertyDescriptors(createTool(name));
  const ready = Object.defineProperties(factory, properties);
  return ready as ReadyTool<Input<N>, Result<N>, Options<N>, ExtrasOf<N>>;
}

export function toolFactory<N extends Name>(
  name: N,
  defaults: Options<N> = {},
): ToolFactory<Input<N>, Result<N>, Options<N>> {
  const factory = (options?: ToolOptions): Tool => createTool(name, options, { defaults });
  return factory as ToolFactory<Input<N>, Result<N>, Options<N>>;
}

/** What a factory or toolkit adds to the user's options. */
interface Setup {
  defaults?: object;
  callbacks?: Callbacks | undefined;
  /** Names the tool in the keys of a shared store. Default: its name in the registry. */
  label?: string;
  /** Whether `execute` gives a stream of updates and then the result. */
  stream?: boolean | undefined;
}

export function createTool(
  name: Name,
  options: ToolOptions = {},
  { defaults = {}, callbacks, label = name, stream }: Setup = {},
): BuiltInTool {
  const nativeOptions = checkOptions(options, JS_OPTIONS);
  for (const [key, value] of Object.entries(defaults)) {
    if (nativeOptions[key] === undefined) nativeOptions[key] = value;
  }
  const byCall = ByCall.of(nativeOptions);
  const { session } = nativeOptions;
  const runsInSession = Boolean(session) && (name === 'run_command' || name === 'run_vitest');
  // Ours is not used in a session, so a host that has none must not refuse the tool.
  if (runsInSession) nativeOptions.sandbox ??= 'auto';
  const json = serializeOptions({ ...nativeOptions, ...byCall?.standIns, session: undefined });
  const instances = new Instances(name, json);
  const tool = instances.first;
  const facts: NativeFacts = JSON.parse(tool.describe());
  checkSession(nativeOptions, facts.takesRoot, callbacks !== undefined);
  const sessionFor: SessionFinder = (call, values) =>
    facts.takesRoot && !callbacks ? sessionOf(values?.session ?? session, call) : undefined;
  if (runsInSession && name === 'run_command') facts.description = COMMANDS_IN_SESSION;
  if (callbacks) facts.usesCallbacks = true;
  if (byCall) facts.variesByCall = true;
  nativeSettings.set(facts, settingsOf(label, json, facts.takesRoot, byCall, sessionFor));
  nativeClosers.set(facts, () => instances.close());
  const { needsApproval, contextSchema, scope } = options;
  const bound: Bound = { instances, byCall, facts, scope, callbacks, sessionFor };
  const schema = hostSchema(
    () => JSON.parse(tool.inputSchema()),
    (input) => {
      const text = serializeInput(input);
      return JSON.parse(nativeCall(() => tool.repair(text)));
    },
  );
  const approval = hostApproval(
    needsApproval === 'writes' ? facts.effect !== 'reads' || undefined : needsApproval,
  );
  function run(this: unknown, input: unknown, call?: CallOptions): Promise<unknown> {
    const start = (): Promise<unknown> => execute(bound, input, call);
    const verdict = judge(this, approval, input, call);
    return verdict?.then((denial) => (denial ? Promise.reject(denial) : start())) ?? start();
  }
  async function* runAsStream(
    this: unknown,
    input: unknown,
    call?: CallOptions,
  ): AsyncGenerator<unknown> {
    const denial = await judge(this, approval, input, call);
    if (denial) throw denial;
    yield* withUpdates(call, (own, updates) => execute(bound, input, own, { updates }));
  }
  nativeExecutes.add(run);
  judgingExecutes.add(run).add(runAsStream);
  const preview: Tool['execute'] = (input, call) => execute(bound, input, call, { preview: true });
  const toText = (result: unknown): string => nativeCall(() => tool.toText(writeResult(result)));
  return {
    name: options.name ?? facts.name,
    description: options.description ?? facts.description,
    inputSchema: schema,
    parameters: schema,
    effect: facts.effect,
    execute: stream ? (runAsStream as Unchecked) : run,
    toText,
    toModelOutput: modelOutputOf(toText),
    ...(CHANGE_FILES.some((it) => it === name) && { preview }),
    ...(approval !== undefined && { needsApproval: approval }),
    ...(contextSchema !== undefined && { contextSchema }),
    ...{ [FACTS]: facts },
  };
}

function settingsOf(
  label: string,
  json: string,
  takesRoot: boolean,
  byCall: ByCall | undefined,
  sessionFor: SessionFinder,
): Settings {
  const settings = (call: CallOptions | undefined, values?: Values): unknown => {
    const { session: _, ...options } = { ...JSON.parse(json), ...values };
    const session = sessionFor(call, values);
    if (session) return [label, options, { session: sessionId(session) }];
    const followsCwd = takesRoot && !isAbsolute(options.root ?? options.cwd ?? '.');
    return [label, options, followsCwd ? process.cwd() : null];
  };
  return (call) =>
    byCall ? byCall.pin(call).then((values) => settings(call, values)) : settings(call);
}
