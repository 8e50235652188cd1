import * as nodeFs from 'node:fs/promises';
import { generateText } from 'ai';
import {
  type ContainerSummary,
  containerTool,
  fileToolkit,
  type SqlQueryResult,
  sqlToolkit,
} from 'toolbox-native';
import { exactly } from './expect.js';

declare const db: {
  query(sql: string): Promise<{ rows: object[] }>;
  getSchema(table: string): object[];
};
const driver = {
  execute: async (query: string) => db.query(query),
  listTables: async () => ['users', 'orders'],
  describeTable: async (table: string) => db.getSchema(table),
};

const { tools } = sqlToolkit({
  ...driver,
  prefix: 'crm_',
  dialect: 'sqlite',
  needsApproval: { sql_query: true },
  execute(query, { signal, maxRows }) {
    exactly<string>()(query);
    exactly<AbortSignal>()(signal);
    exactly<number>()(maxRows);
    return [];
  },
});
for (const result of (await generateText({ model: 'any', prompt: '', tools })).staticToolResults) {
  if (result.toolName === 'crm_sql_query') exactly<SqlQueryResult>()(result.output);
}
// @ts-expect-error: not a dialect
sqlToolkit({ ...driver, dialect: 'oracle' });
// @ts-expect-error: a callback is missing
sqlToolkit({ execute: driver.execute });

const memory = new Map<string, string>();
const files = fileToolkit({
  root: '/vfs',
  fs: {
    readFile: async (path) => memory.get(path),
    writeFile: async (path, content) => {
      memory.set(path, content);
    },
    readdir: async (path) => [...memory.keys()].filter((key) => key.startsWith(path)),
  },
});
exactly<string | undefined>()((await files.tools.file_read.execute({ path: 'a' })).modified);
fileToolkit({ fs: nodeFs });

const listed = await containerTool({ dockerSocket: 'd.sock' }).execute({ operation: 'list' });
exactly<ContainerSummary[] | undefined>()(listed.containers);
// @ts-expect-error: not an operation
containerTool.execute({ operation: 'remove' });
