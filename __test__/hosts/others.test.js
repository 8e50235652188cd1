// Runs the adapters of docs/hosts.md, and those of release 0.1.0, in the frameworks that they are for.

import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { transformSync } from 'esbuild';
import * as toolbox from 'toolbox-native';
import { scriptedModel } from '../../examples/scripted-model.js';
import { docBlocks, RELEASED_EXAMPLES } from '../support/docs.js';
import { peers, scratch } from '../support/index.js';

process.env.MASTRA_TELEMETRY_DISABLED = '1';
process.env.OPENAI_AGENTS_DISABLE_TRACING = '1';

const { folder, skip } = peers('hosts');
const root = scratch({ 'a.txt': 'hello' });
const NOTE = { operation: 'write', key: 'plan', value: 'a secret plan' };
const LIST = { operation: 'list' };

/** The path of a section's block as a module, with `extra` added, where the hosts resolve. */
function moduleOf(page, heading, extra = '') {
  const [block] = docBlocks(page, heading);
  const source = block.replace("'toolbox-native'", `'${import.meta.resolve('toolbox-native')}'`);
  const home = scratch({ 'block.mjs': transformSync(source + extra, { loader: 'ts' }).code });
  symlinkSync(join(folder, 'node_modules'), join(home, 'node_modules'), 'junction');
  return join(home, 'block.mjs');
}

const load = (...block) => import(pathToFileURL(moduleOf(...block)).href);

/** `call(chatId, tool, input)` gives, as text, what the host would show its model. */
async function checkHost(call) {
  assert.match(await call('one', 'read_file', { path: 'a.txt' }), /hello/);
  assert.match(await call('one', 'read_file', { path: 'b.txt' }), /b\.txt/);
  await call('one', 'scratchpad', NOTE);
  assert.match(await call('one', 'scratchpad', LIST), /a secret plan/);
  assert.doesNotMatch(await call('two', 'scratchpad', LIST), /a secret plan/);
}

test('on Mastra, a scope lets a later step overwrite what was read', { skip }, async () => {
  const { Agent } = await load('hosts.md', 'Mastra', 'export { Agent };');
  const options = { root: scratch({ a: 'old' }), scope: 'mastra writes' };
  const tools = { look: toolbox.readFile(options), save: toolbox.writeFile(options) };
  const model = scriptedModel(function* () {
    yield { tool: 'look', input: { path: 'a' } };
    yield { tool: 'save', input: { path: 'a', content: 'new' } };
    return 'Done.';
  }, 'v2');
  await new Agent({ id: 'a', name: 'A', instructions: 'Work.', model, tools }).generate('Begin.');
  assert.equal((await tools.look.execute({ path: 'a' })).content, 'new');
});

for (const [docs, page] of Object.entries({ current: 'hosts.md', '0.1.0': RELEASED_EXAMPLES })) {
  test(`Mastra runs the tools, and keeps chats apart: ${docs}`, { skip }, async () => {
    const { createAgent } = await load(page, 'Mastra');
    await checkHost(async (chatId, tool, input) => {
      const model = scriptedModel(function* () {
        return JSON.stringify(yield { tool, input });
      }, 'v2');
      return (await createAgent(model, root, `mastra ${docs} ${chatId}`).generate('Begin.')).text;
    });
  });

  test(`LangChain runs the tools, and keeps chats apart: ${docs}`, { skip }, async () => {
    const { createTools, convertToOpenAITool } = await load(
      page,
      'LangChain',
      "export { convertToOpenAITool } from '@langchain/core/utils/function_calling';",
    );
    const { parameters } = convertToOpenAITool(createTools(root, 'any')[0]).function;
    assert.deepEqual(parameters.properties, toolbox.readFile.inputSchema.jsonSchema.properties);
    await checkHost((chatId, name, args) =>
      createTools(root, `langchain ${docs} ${chatId}`)
        .find((tool) => tool.name === name)
        .invoke({ type: 'tool_call', id: '1', name, args })
        .then((message) => message.content, String),
    );
  });

  test(`OpenAI Agents runs the tools, and keeps chats apart: ${docs}`, { skip }, async () => {
    const { createAgent, run, Usage } = await load(
      page,
      'OpenAI Agents',
      "export { run, Usage } from '@openai/agents';",
    );
    await checkHost(async (chatId, name, input) => {
      const getResponse = async (request) => {
        const last = request.input.at(-1);
        const { required } = request.tools.find((tool) => tool.name === name).parameters;
        const strict = Object.fromEntries(required.map((key) => [key, input[key] ?? null]));
        const content = [{ type: 'output_text', text: JSON.stringify(last.output) }];
        const item =
          last.type === 'function_call_result'
            ? { type: 'message', role: 'assistant', status: 'completed', content }
            : { type: 'function_call', callId: '1', name, arguments: JSON.stringify(strict) };
        return { usage: new Usage(), output: [item] };
      };
      const agent = createAgent({ getResponse }, root, `openai ${docs} ${chatId}`);
      return (await run(agent, 'Begin.')).finalOutput;
    });
  });

  test(`an MCP client lists and calls the tools: ${docs}`, { skip }, async () => {
    const { Client } = await peers('hosts').load('@modelcontextprotocol/client');
    const { StdioClientTransport } = await peers('hosts').load(
      '@modelcontextprotocol/client/stdio',
    );
    const server = { command: process.execPath, args: [moduleOf(page, 'MCP server')], cwd: root };
    const info = { name: 'test', version: '1' };
    const clients = { one: new Client(info), two: new Client(info) };
    try {
      for (const client of Object.values(clients)) {
        await client.connect(new StdioClientTransport(server));
      }
      const { tools } = await clients.one.listTools();
      assert.deepEqual(tools[0].inputSchema.required, ['path']);
      await checkHost(async (chatId, name, input) =>
        JSON.stringify(await clients[chatId].callTool({ name, arguments: input })),
      );
    } finally {
      for (const client of Object.values(clients)) await client.close();
    }
  });
}
