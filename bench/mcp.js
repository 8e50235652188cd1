// An MCP server as it is deployed: a child process, behind the official client.

import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

/** @param {string} root */
export function ourServer(root) {
  return connect(import.meta.resolve('../cli.js'), 'mcp', '--root', root);
}

/** @param {string} root */
export function filesystemServer(root) {
  const entry = import.meta.resolve('@modelcontextprotocol/server-filesystem/dist/index.js');
  return connect(entry, root);
}

/** @param {string} entry The server's URL. @param {string[]} flags */
async function connect(entry, ...flags) {
  const args = [fileURLToPath(entry), ...flags];
  const client = new Client({ name: 'bench', version: '0' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, stderr: 'ignore' }),
  );
  const { tools } = await client.listTools();
  return {
    names: tools.map(({ name }) => name),
    /** Gives the text of the result. @param {string} name @param {object} input */
    async call(name, input) {
      const { content, isError } = await client.callTool({ name, arguments: input });
      if (isError) throw new Error(`${name}: ${content[0].text}`);
      return content[0].text;
    },
    close: () => client.close(),
  };
}
