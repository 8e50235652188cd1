// What programs written for the products in docs/migrating.md rely on.

import {
  type InferToolInput,
  type InferToolOutput,
  type LanguageModel,
  ToolLoopAgent,
  type ToolSet,
  tool,
} from 'ai';
import * as toolbox from 'toolbox-native';
import { z } from 'zod';

/** Compiles if a tool takes this input, and its result has at least these fields. */
declare function fits<Input, Result>(): (tool: {
  execute: (input: Input) => Promise<Result>;
}) => void;

type Found = { results: { title: string; url: string; snippet: string }[] };
type Story = {
  title: string;
  url: string;
  points: number;
  author: string;
  time: string;
  comments: number;
};
type Day = { date: string; high: number; low: number; condition: string };
type Weather = {
  location: string;
  temperature: number;
  condition: string;
  humidity?: number;
  windSpeed?: number;
  forecast?: Day[];
};
type Entry = { name: string; path: string; size: number; modified: string; isDirectory: boolean };

const apiKey = process.env.SOME_KEY;

// @deepagents/toolbox
fits<{ query: string; maxResults?: number }, Found>()(toolbox.ddgSearch);
for (const provider of ['duckduckgo', 'google', 'bing'] as const) {
  fits<{ query: string }, Found>()(toolbox.webSearch({ provider, apiKey }));
}
fits<{ query: string; limit?: number; sort?: 'relevance' | 'date' }, { stories: Story[] }>()(
  toolbox.hackernewsSearch,
);
for (const provider of ['openweather', 'weatherapi'] as const) {
  fits<{ location: string; units?: 'metric' | 'imperial' }, Weather>()(
    toolbox.weather({ provider, apiKey }),
  );
}
fits<{ path: string; encoding?: string }, { content: string; size: number; modified: string }>()(
  toolbox.readFile,
);
fits<
  { path: string; content: string; encoding?: string; createDirs?: boolean },
  { success: boolean; path: string; size: number }
>()(toolbox.writeFile);
fits<{ path: string; pattern?: string; recursive?: boolean }, { files: Entry[] }>()(
  toolbox.listFiles,
);
fits<{ path: string }, { success: boolean }>()(toolbox.deleteFile);
fits<{ operation: 'write' | 'read' | 'list' | 'delete'; key?: string; value?: string }, object>()(
  toolbox.scratchpad,
);
fits<
  { feature: string; role?: string; benefit?: string },
  { userStory: string; acceptanceCriteria: string[] }
>()(toolbox.userStoryFormatter);
fits<{ operation: 'list' | 'start' | 'stop' | 'logs' | 'inspect'; containerId?: string }, object>()(
  toolbox.containerTool({ dockerSocket: 'engine.sock' }),
);
fits<{ query: string; feature: string }, [Found, string]>()(
  toolbox.composeTool({
    tools: [toolbox.ddgSearch, toolbox.userStoryFormatter],
    combine: async (found, story): Promise<[Found, string]> => [found, story.userStory],
  }),
);

// @theokit/sdk-tools
const factories = [
  toolbox.createReadFileTool,
  toolbox.createListDirTool,
  toolbox.createSearchTextTool,
  toolbox.createGitDiffTool,
  toolbox.createRunVitestTool,
  toolbox.createSubprocessTool,
];
factories.map((create) => create({ cwd: process.cwd() })) satisfies toolbox.Tool[];

// @ooneex/ai
type Domains = { includeDomains?: string[]; excludeDomains?: string[] };
type Issue = { identifier: string; title: string; labels: string[] };
type IssueFields = {
  description?: string;
  assignee?: string;
  project?: string;
  priority?: 0 | 1 | 2 | 3 | 4;
  state?: string;
  labels?: string[];
};
fits<
  {
    query: string;
    type?: 'auto' | 'fast' | 'deep';
    category?: 'research paper' | 'news';
  } & Domains,
  { results: { title: string; url: string; highlights: string[] }[] }
>()(toolbox.exaSearch);
fits<
  { query: string; sources?: ('web' | 'news' | 'images')[]; location?: string } & Domains,
  {
    results: {
      url: string;
      title: string;
      description: string;
      date?: string;
      imageUrl?: string;
    }[];
  }
>()(toolbox.firecrawlSearch);
fits<
  { query: string; country?: string; language?: string },
  { results: { title: string; url: string; description: string; rank: number }[] }
>()(toolbox.brightDataSearch);
fits<
  { query: string; language?: string },
  { results: { title: string; snippet: string; wordCount: number; url: string }[] }
>()(toolbox.wikipediaSearch);
fits<
  { query: string; sort?: 'relevance' | 'date' },
  { results: { pmid: string; authors: string[]; journal: string; doi?: string }[] }
>()(toolbox.pubmedSearch);
fits<{ query: string }, { issues: Issue[] }>()(toolbox.linearSearch);
fits<{ title: string; teamId: string } & IssueFields, { issue: Issue }>()(
  toolbox.linearIssueCreate,
);
fits<{ id: string } & IssueFields, { issue: Issue }>()(toolbox.linearIssueUpdate);
fits<{ id: string }, { success: boolean }>()(
  toolbox.guarded(toolbox.linearIssueDelete, { onBeforeCall: async ({ id }) => id !== '' }),
);

// personaforge
declare const db: {
  query(sql: string): Promise<unknown>;
  columns(table: string): Promise<object[]>;
};
declare const memory: Map<string, string>;
const sqlOptions = {
  execute: async (sql: string) => db.query(sql),
  listTables: async () => ['pets'],
  describeTable: async (table: string) => db.columns(table),
};
const bundle = toolbox.combineToolkits(
  toolbox.sqlToolkit({ ...sqlOptions }),
  toolbox.httpToolkit({ allowlist: ['https://shop.test'], headers: { 'user-agent': 'test' } }),
  toolbox.fileToolkit({
    root: '/files',
    fs: {
      readFile: async (path) => memory.get(path),
      writeFile: async (path, content) => void memory.set(path, content),
      readdir: async (folder) => [...memory.keys()].filter((path) => path.startsWith(folder)),
    },
  }),
);
bundle satisfies toolbox.PromptedToolkit;
fits<{ query: string }, { rows: unknown[] }>()(bundle.tools.sql_query);
fits<{ url: string }, { status: number }>()(bundle.tools.http_get);
fits<{ path: string }, { content: string }>()(bundle.tools.file_read);
({
  name: '',
  description: '',
  tools: [toolbox.readFile] as toolbox.Tool[],
  promptFragment: '',
}) satisfies toolbox.PromptedToolkit;

// ShipAI
declare const model: LanguageModel;
const saveFor = (team: string) =>
  tool({
    inputSchema: z.object({ text: z.string() }),
    execute: async ({ text }) => ({ team, text }),
  });
const save = toolbox.neverThrow(saveFor('red'));
({ text: '' }) satisfies InferToolInput<typeof save>;
({ error: '', code: 'io' }) satisfies InferToolOutput<typeof save>;
const tools = {
  ...bundle.tools,
  save,
  search: toolbox.webSearch({ provider: 'tavily' }),
} satisfies ToolSet;
new ToolLoopAgent({ model, tools, instructions: bundle.promptFragment });
