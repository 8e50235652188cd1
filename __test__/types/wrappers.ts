import * as ai6 from 'ai';
import * as ai5 from 'ai5';
import * as ai7 from 'ai7';
import {
  type AnyTool,
  cached,
  combineToolkits,
  composeTool,
  guarded,
  type ListFilesInput,
  type ListFilesResult,
  listFiles,
  logged,
  neverThrow,
  type PromptedToolkit,
  rateLimited,
  scratchpad,
  type ToolFailure,
  type UserStoryFormatterResult,
  userStoryFormatter,
} from 'toolbox-native';
import { z } from 'zod';
import { exactly } from './expect.js';

/** A value of a type, to check the type by. */
declare function of<T>(): T;

const limit = { maxCalls: 1, windowMs: 1 };
type In = { n: number };
type Out = { twice: number };
const inputSchema = z.object({ n: z.number() });
const execute = async ({ n }: In): Promise<Out> => ({ twice: n * 2 });

// A built-in tool keeps its types through every wrapper, and is no longer a factory.
const list = logged(
  guarded(rateLimited(cached(listFiles), limit), {
    onBeforeCall: (input) => exactly<ListFilesInput>()(input),
  }),
  { logFn: (_, result) => exactly<ListFilesResult>()(result) },
);
exactly<Promise<ListFilesResult>>()(of<ReturnType<typeof list.execute>>());
exactly<ListFilesInput>()(of<ai5.InferToolInput<typeof list>>());
exactly<ListFilesResult>()(of<ai6.InferToolOutput<typeof list>>());
exactly<ListFilesResult>()(of<ai7.InferToolOutput<typeof list>>());
await list.execute({});
// @ts-expect-error
list({ root: '.' });
// @ts-expect-error
await list.execute({ path: 1 });
// @ts-expect-error
rateLimited(listFiles, { maxCalls: 1 });
// @ts-expect-error
cached(listFiles, { key: (input) => input.query });

const outcome = await neverThrow(list).execute({});
exactly<ListFilesResult | ToolFailure>()(outcome);

// The user's own tools, on each major.
const own5 = logged(cached(rateLimited(ai5.tool({ inputSchema, execute }), limit)), {
  logFn: (input, result) => exactly<readonly [In, Out]>()([input, result] as const),
});
const safe5 = neverThrow(cached(ai5.tool({ inputSchema: ai5.jsonSchema<In>({}), execute })));
({ own5, safe5, list }) satisfies ai5.ToolSet;
exactly<In>()(of<ai5.InferToolInput<typeof own5>>());
exactly<Out>()(of<ai5.InferToolOutput<typeof own5>>());
exactly<Out | ToolFailure>()(of<ai5.InferToolOutput<typeof safe5>>());

const own6 = logged(cached(rateLimited(ai6.tool({ inputSchema, execute }), limit)), {
  logFn: (input, result) => exactly<readonly [In, Out]>()([input, result] as const),
});
const safe6 = cached(neverThrow(ai6.tool({ inputSchema: ai6.jsonSchema<In>({}), execute })));
({ own6, safe6, list }) satisfies ai6.ToolSet;
exactly<In>()(of<ai6.InferToolInput<typeof own6>>());
exactly<Out>()(of<ai6.InferToolOutput<typeof own6>>());
exactly<Out | ToolFailure>()(of<ai6.InferToolOutput<typeof safe6>>());

const own7 = logged(cached(rateLimited(ai7.tool({ inputSchema, execute }), limit)), {
  logFn: (input, result) => exactly<readonly [In, Out]>()([input, result] as const),
});
const safe7 = cached(neverThrow(ai7.tool({ inputSchema: ai7.jsonSchema<In>({}), execute })));
({ own7, safe7, list }) satisfies ai7.ToolSet;
exactly<In>()(of<ai7.InferToolInput<typeof own7>>());
exactly<Out>()(of<ai7.InferToolOutput<typeof own7>>());
exactly<Out | ToolFailure>()(of<ai7.InferToolOutput<typeof safe7>>());

// The context's type reaches the hooks, and `toolsContext`.
const contextSchema = z.object({ team: z.string() });
const team = guarded(ai7.tool({ inputSchema, contextSchema, execute }), {
  onBeforeCall: (_, { context }) => exactly<{ team: string }>()(context),
});
const teamList = cached(listFiles({ contextSchema }), {
  key(_, { context }) {
    exactly<{ team: string }>()(context);
    return context.team;
  },
});
cached(own7, { key: (_, { context }) => context.user.id });
cached(own6, { key: (_, { context }) => context.user.id });
declare const model: ai7.LanguageModel;
const toolsContext = { team: { team: 'a' }, teamList: { team: 'a' } };
await ai7.generateText({ model, prompt: '', tools: { team, teamList, own7 }, toolsContext });
// @ts-expect-error
await ai7.generateText({ model, prompt: '', tools: { team }, toolsContext: { team: { team: 1 } } });

// A stream stays a stream, and a plain value becomes a promise.
const stream = cached({
  async *execute({ n }: In) {
    yield n;
  },
});
exactly<AsyncIterable<number>>()(of<ReturnType<typeof stream.execute>>());
const sync = cached({ execute: ({ n }: In) => n });
exactly<Promise<number>>()(of<ReturnType<typeof sync.execute>>());

// Whole sets of tools can be wrapped.
declare const set: ai6.ToolSet;
Object.fromEntries(
  Object.entries(set).map(([name, tool]) => [name, rateLimited(tool, limit)]),
) satisfies ai6.ToolSet;
export const safely = <T extends AnyTool>(tool: T) => neverThrow(rateLimited(tool, limit));
exactly<ListFilesResult | ToolFailure>()(
  of<Awaited<ReturnType<ReturnType<typeof safely<typeof list>>['execute']>>>(),
);

const composed = composeTool({
  tools: [userStoryFormatter, own6, ai7.tool({ inputSchema: z.object({}), execute: () => 'none' })],
  async combine(story, doubled, text) {
    exactly<readonly [UserStoryFormatterResult, Out]>()([story, doubled] as const);
    return text.length;
  },
});
exactly<number>()(of<ai6.InferToolOutput<typeof composed>>());
await composed.execute({ feature: 'pay', n: 1 });
// @ts-expect-error
await composed.execute({ feature: 'pay' });

const about = { name: 'kit', description: '', promptFragment: '' };
const typed = combineToolkits({ ...about, tools: { list } }, { ...about, tools: { own6 } });
exactly<'list' | 'own6'>()(of<keyof typeof typed.tools>());
exactly<typeof list>()(typed.tools.list);
const mine: PromptedToolkit = { ...about, tools: [scratchpad] };
combineToolkits(typed, mine).tools satisfies ai6.ToolSet;
combineToolkits(typed, { ...about, tools: [scratchpad] }).tools satisfies ai6.ToolSet;
combineToolkits(...[mine]).tools satisfies ai7.ToolSet;
