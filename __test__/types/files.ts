import * as ai6 from 'ai';
import * as ai5 from 'ai5';
import * as ai7 from 'ai7';
import {
  createSearchTextTool,
  editFile,
  type ReadFileInput,
  type ReadFileResult,
  readFile,
  type SearchTextResult,
  ToolError,
  type ToolErrorCode,
} from 'toolbox-native';
import { z } from 'zod';
import { exactly } from './expect.js';

const tools = { read: readFile, search: createSearchTextTool({ cwd: '.' }) };
const request = { model: 'any', prompt: '', tools };

for (const result of (await ai5.generateText(request)).staticToolResults) {
  if (result.toolName === 'read') exactly<ReadFileInput>()(result.input);
  if (result.toolName === 'search') exactly<SearchTextResult>()(result.output);
}
for (const result of (await ai6.generateText(request)).staticToolResults) {
  if (result.toolName === 'read') exactly<ReadFileInput>()(result.input);
  if (result.toolName === 'search') exactly<SearchTextResult>()(result.output);
}
for (const result of (await ai7.generateText(request)).staticToolResults) {
  if (result.toolName === 'read') exactly<ReadFileInput>()(result.input);
  if (result.toolName === 'search') exactly<SearchTextResult>()(result.output);
}

const page = await readFile.execute({ path: 'a' });
exactly<ReadFileResult>()(await readFile.execute({ path: 'a', ...page.next }));
exactly<ToolErrorCode>()(new ToolError('stale', 'Read it again.').code);

const scoped = readFile({
  timeoutMs: undefined,
  contextSchema: z.object({ chat: z.string() }),
  scope: ({ context }) => {
    exactly<{ chat: string }>()(context);
    return context.chat;
  },
  needsApproval: (input) => {
    exactly<ReadFileInput>()(input);
    return true;
  },
});
const withContext = { ...request, tools: { scoped } };
await ai7.generateText({ ...withContext, toolsContext: { scoped: { chat: 'a' } } });
// @ts-expect-error: the context must fit its schema
await ai7.generateText({ ...withContext, toolsContext: { scoped: { chat: 1 } } });

// @ts-expect-error: an unknown option
readFile({ rooot: '.' });
// @ts-expect-error: an edit needs newText
await editFile.execute({ path: 'a', edits: [{ oldText: 'a' }] });
