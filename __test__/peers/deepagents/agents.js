// Agents of @deepagents/agent over this package's tools. One test runs them, and one type-checks
// them. The file lies here so that its imports find the versions that the agent package brings.

import { agent, execute, toState } from '@deepagents/agent';
import { tool, zodSchema } from 'ai';
import { z } from 'zod';
import * as toolbox from '../../../index.js';

/**
 * Runs an agent to its end, and gives what it streamed.
 * @param {import('@deepagents/agent').AgentModel} model
 * @param {import('ai').ToolSet} tools
 * @param {Record<string, unknown>} [state]
 */
export async function converse(model, tools, state = {}) {
  const helper = agent({ name: 'helper', model, prompt: 'Help.', tools });
  let text = '';
  for await (const chunk of (await execute(helper, 'Begin.', state)).textStream) text += chunk;
  return text;
}

export { agent, execute };

/** The ready tools, as they are imported. @type {import('ai').ToolSet} */
export const READY = {
  search: toolbox.ddgSearch,
  news: toolbox.hackernewsSearch,
  forecast: toolbox.weather,
  read: toolbox.readFile,
  write: toolbox.writeFile,
  list: toolbox.listFiles,
  remove: toolbox.deleteFile,
  notes: toolbox.scratchpad,
  story: toolbox.userStoryFormatter,
};

/**
 * @param {{ baseUrl: string, dockerSocket: string, log: (line: string) => void }} settings
 * @returns {import('ai').ToolSet}
 */
export function configured({ baseUrl, dockerSocket, log }) {
  const { cached, composeTool, logged, rateLimited, userStoryFormatter } = toolbox;
  const search = toolbox.ddgSearch({ baseUrl });
  const remembered = cached(search, { ttl: 60_000, maxSize: 5 });
  return {
    search: rateLimited(remembered, { maxCalls: 2, windowMs: 3_600_000 }),
    loud: logged(search, {
      logFn: (params, result) => log(`${params.query}: ${result.results.length}`),
    }),
    web: toolbox.webSearch({ baseUrl, provider: 'duckduckgo', apiKey: process.env.UNSET_KEY }),
    news: toolbox.hackernewsSearch({ baseUrl }),
    forecast: toolbox.weather({ baseUrl, apiKey: process.env.UNSET_KEY }),
    docker: toolbox.containerTool({ dockerSocket }),
    both: composeTool({
      tools: [search, userStoryFormatter],
      combine: async (found, story) => [found.results.length, story.userStory.split('\n')[1]],
    }),
  };
}

/** A user's own tools, with the zod 3 that the agent package brings. @returns {import('ai').ToolSet} */
export function custom() {
  const inputSchema = z.object({ greeting: z.string() });
  const greet = tool({
    description: 'Greets the user.',
    inputSchema,
    execute: async ({ greeting }, options) => {
      /** @type {{ user: string }} */
      const state = toState(options);
      return `${greeting}, ${state.user}`;
    },
  });
  return {
    greet: toolbox.cached(toolbox.rateLimited(greet, { maxCalls: 9, windowMs: 1000 })),
    shout: toolbox.composeTool({
      tools: [{ ...greet, inputSchema: zodSchema(inputSchema) }],
      combine: (line) => line.toUpperCase(),
    }),
  };
}
