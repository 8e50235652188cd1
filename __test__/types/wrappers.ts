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

type Same<A, B> =
  (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function same<A, B>(proof: Same<A, B>): void;

const limit = { maxCalls: 1, windowMs: 1 };
type In = { n: number };
type Out = { twice: number };
const inputSchema = z.object({ n: z.number() });
const execute = async ({ n }: In): Promise<Out> => ({ twice: n * 2 });

// A built-in tool keeps its types through every wrapper, and is no longer a factory.
const list = logged(
  guarded(rateLimited(cached(listFiles), limit), {
    onBeforeCall: (input) => same<typeof input, ListFilesInput>(true),
  }),
  { logFn: (_, result) => same<typeof result, ListFilesResult>(true) },
);
same<ReturnType<typeof list.execute>, Promise<ListFilesResult>>(true);
same<ai5.InferToolInput<typeof list>, ListFilesInput>(true);
same<ai6.InferToolOutput<typeof list>, ListFilesResult>(true);
same<ai7.InferToolOutput<typeof list>, ListFilesResult>(true);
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
same<typeof outcome, ListFilesResult | ToolFailure>(true);

// The user's own tools, on each major.
const own5 = logged(cached(rateLimited(ai5.tool({ inputSchema, execute }), limit)), {
  logFn: (input, result) => same<[typeof input, typeof result], [In, Out]>(true),
});
const safe5 = neverThrow(cached(ai5.tool({ inputSchema: ai5.jsonSchema<In>({}), execute })));
({ own5, safe5, list }) satisfies ai5.ToolSet;
same<ai5.InferToolInput<typeof own5>, In>(true);
same<ai5.InferToolOutput<typeof own5>, Out>(true);
same<ai5.InferToolOutput<typeof safe5>, Out | ToolFailure>(true);

const own6 = logged(cached(rateLimited(ai6.tool({ inputSchema, execute }), limit)), {
  logFn: (input, result) => same<[typeof input, typeof result], [In, Out]>(true),
});
const safe6 = cached(neverThrow(ai6.tool({ inputSchema: ai6.jsonSchema<In>({}), execute })));
({ own6, safe6, list }) satisfies ai6.ToolSet;
same<ai6.InferToolInput<typeof own6>, In>(true);
same<ai6.InferToolOutput<typeof own6>, Out>(true);
same<ai6.InferToolOutput<typeof safe6>, Out | ToolFailure>(true);

const own7 = logged(cached(rateLimited(ai7.tool({ inputSchema, execute }), limit)), {
  logFn: (input, result) => same<[typeof input, typeof result], [In, Out]>(true),
});
const safe7 = cached(neverThrow(ai7.tool({ inputSchema: ai7.jsonSchema<In>({}), execute })));
({ own7, safe7, list }) satisfies ai7.ToolSet;
same<ai7.InferToolInput<typeof own7>, In>(true);
same<ai7.InferToolOutput<typeof own7>, Out>(true);
same<ai7.InferToolOutput<typeof safe7>, Out | ToolFailure>(true);

// The context's type reaches the hooks, and `toolsContext`.
const contextSchema = z.object({ team: z.string() });
const team = guarded(ai7.tool({ inputSchema, contextSchema, execute }), {
  onBeforeCall: (_, { context }) => same<typeof context, { team: string }>(true),
});
const teamList = cached(listFiles({ contextSchema }), {
  key(_, { context }) {
    same<typeof context, { team: string }>(true);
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
same<ReturnType<typeof stream.execute>, AsyncIterable<number>>(true);
const sync = cached({ execute: ({ n }: In) => n });
same<ReturnType<typeof sync.execute>, Promise<number>>(true);

// Whole sets of tools can be wrapped.
declare const set: ai6.ToolSet;
Object.fromEntries(
  Object.entries(set).map(([name, tool]) => [name, rateLimited(tool, limit)]),
) satisfies ai6.ToolSet;
export const safely = <T extends AnyTool>(tool: T) => neverThrow(rateLimited(tool, limit));
same<
  Awaited<ReturnType<ReturnType<typeof safely<typeof list>>['execute']>>,
  ListFilesResult | ToolFailure
>(true);

const composed = composeTool({
  tools: [userStoryFormatter, own6, ai7.tool({ inputSchema: z.object({}), execute: () => 'none' })],
  async combine(story, doubled, text) {
    same<[typeof story, typeof doubled], [UserStoryFormatterResult, Out]>(true);
    return text.length;
  },
});
same<ai6.InferToolOutput<typeof composed>, number>(true);
await composed.execute({ feature: 'pay', n: 1 });
// @ts-expect-error
await composed.execute({ feature: 'pay' });

const about = { name: 'kit', description: '', promptFragment: '' };
const typed = combineToolkits({ ...about, tools: { list } }, { ...about, tools: { own6 } });
same<keyof typeof typed.tools, 'list' | 'own6'>(true);
same<typeof typed.tools.list, typeof list>(true);
const mine: PromptedToolkit = { ...about, tools: [scratchpad] };
combineToolkits(typed, mine).tools satisfies ai6.ToolSet;
combineToolkits(typed, { ...about, tools: [scratchpad] }).tools satisfies ai6.ToolSet;
combineToolkits(...[mine]).tools satisfies ai7.ToolSet;
