// The file tools against the agent tools that users would otherwise pick, each with its defaults.
// The MCP server runs as it is deployed: a child process, behind a client on its standard streams.
// The rows "over MCP" put our own server behind the same client.

import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createWorkspaceTools, LocalFilesystem, Workspace } from '@mastra/core/workspace';
import { codingToolkit } from '../../index.js';
import { filesystemServer, ourServer } from '../mcp.js';
import { median, race, speedRow } from '../measure.js';
import { NEEDLE, sourceText, sourceTree } from '../trees.js';

const QUICK = { rounds: 20, calls: 25 };
const SLOW = { rounds: 15 };
/** A read over MCP differs by a tenth from one process to the next, so it is timed in several. */
const SERVER_PAIRS = 7;
const SIDES = ['ours', 'theirs'];

/** @param {string} scratch */
export default async function run(scratch) {
  const [direct, served] = ['direct', 'served'].map((name) => join(scratch, name));
  return [...(await inProcess(direct)), ...(await overMcp(served))];
}

/** @param {string} root */
async function inProcess(root) {
  sourceTree(join(root, 'tree'), 2000, 10_000);
  const file = join(root, 'module.ts');
  writeFileSync(file, `${sourceText(0, 10_000)}version(0);\n`);
  const { tools } = codingToolkit({ root, sandbox: false, maxOutputBytes: 1_000_000 });
  const mastra = await mastraTools(root);
  const mcp = await filesystemServer(root);

  let version = 0;
  const nextEdit = () => ({ oldText: `version(${version});`, newText: `version(${++version});` });
  const read = { work: 'Read a 10 KB file', plan: QUICK, shows: 'export function' };
  // No floor, because we flush the file and the peers do not, so the ratio depends on the disk.
  const edit = { work: 'Edit a 10 KB file', plan: QUICK, targets: {} };
  const search = { work: 'Search 2,000 files, 20 MB', plan: SLOW, shows: 'module1950.ts' };
  const list = { work: 'List 2,000 files', plan: SLOW, shows: 'package0' };
  const ours = new Map([
    [read, () => tools.read_file.execute({ path: 'module.ts' })],
    [edit, () => tools.edit_file.execute({ path: 'module.ts', edits: [nextEdit()] })],
    [search, () => tools.search_text.execute({ query: NEEDLE })],
    [list, () => tools.list_files.execute({ recursive: true })],
  ]);
  const mastraEdit = ({ oldText, newText }) =>
    mastra('edit_file', { path: 'module.ts', old_string: oldText, new_string: newText });
  const pairings = [
    [read, 'Mastra `read_file`', () => mastra('read_file', { path: 'module.ts' })],
    [edit, 'Mastra `edit_file`', () => mastraEdit(nextEdit())],
    [search, 'Mastra `grep`', () => mastra('grep', { pattern: NEEDLE })],
    [list, 'Mastra `list_files`', () => mastra('list_files', { path: '.', maxDepth: 9 })],
    [read, 'MCP `read_text_file`', () => mcp.call('read_text_file', { path: file })],
    [edit, 'MCP `edit_file`', () => mcp.call('edit_file', { path: file, edits: [nextEdit()] })],
    [list, 'MCP `directory_tree`', () => mcp.call('directory_tree', { path: root })],
  ];

  const rows = [];
  for (const [task, peer, theirs] of pairings) {
    const { targets = { floor: 1 } } = task;
    const contenders = { ours: ours.get(task), theirs };
    for (const contender of Object.values(contenders)) {
      const output = JSON.stringify(await contender());
      assert.ok(output.includes(task.shows ?? ''), `${peer}: ${output.slice(0, 200)}`);
    }
    rows.push(
      speedRow({ work: task.work, peer, ...(await race(contenders, task.plan)), ...targets }),
    );
    assert.ok(
      readFileSync(file, 'utf8').endsWith(`version(${version});\n`),
      `${peer} lost an edit`,
    );
  }
  await mcp.close();
  return rows;
}

/** @param {string} root */
async function overMcp(root) {
  const tree = sourceTree(join(root, 'tree'), 10_000, 100);
  const file = join(root, 'module.ts');
  writeFileSync(file, `${sourceText(0, 10_000)}${NEEDLE}();\n`);
  const servers = { ours: [], theirs: [] };
  const start = {
    ours: async () => servers.ours.push(await ourServer(root)),
    theirs: async () => servers.theirs.push(await filesystemServer(root)),
  };
  const starts = await race(start, { rounds: SERVER_PAIRS });

  const turns = { ours: [], theirs: [] };
  for (let pair = 0; pair < SERVER_PAIRS; pair++) {
    const read = {
      ours: () => servers.ours[pair].call('read_file', { path: file }),
      theirs: () => servers.theirs[pair].call('read_text_file', { path: file }),
    };
    for (const side of SIDES) assert.ok((await read[side]()).includes(NEEDLE), side);
    const times = await race(read, QUICK);
    for (const side of SIDES) turns[side].push(times[side]);
  }
  const reads = { ours: median(turns.ours), theirs: median(turns.theirs), turns };

  const [[ours], [theirs]] = [servers.ours, servers.theirs];
  const listPage = (next) => ours.call('list_files', { path: 'tree', recursive: true, ...next });
  // Their listing is never cut, so the same work takes all of our pages.
  async function listAll(next) {
    const page = await listPage(next);
    const more = page.match(/For more, add (\{.*\})\]$/);
    return more ? page + (await listAll(JSON.parse(more[1]))) : page;
  }
  const list = { ours: listAll, theirs: () => theirs.call('directory_tree', { path: tree }) };
  for (const side of SIDES) {
    assert.equal(new Set((await list[side]()).match(/module\d+\.ts/g)).size, 10_000, side);
  }
  const lists = await race(list, SLOW);
  const firstPages = await race({ ...list, ours: listPage }, SLOW);
  await Promise.all([...servers.ours, ...servers.theirs].map((server) => server.close()));

  const row = (work, peer, times, floor) => speedRow({ work, peer, ...times, floor });
  return [
    row('Start and list the tools', 'MCP server', starts, 1),
    row('Read a 10 KB file over MCP', 'MCP `read_text_file`', reads, 1),
    row('List 10,000 files over MCP, every page', 'MCP `directory_tree`', lists, 2),
    // This row has no floor, because one page with totals is less than their whole tree.
    row('List 10,000 files over MCP, one call', 'MCP `directory_tree`', firstPages),
  ];
}

/** @param {string} basePath */
async function mastraTools(basePath) {
  const workspace = new Workspace({ filesystem: new LocalFilesystem({ basePath }) });
  const tools = await createWorkspaceTools(workspace);
  return (name, input) => tools[`mastra_workspace_${name}`].execute(input, { workspace });
}
