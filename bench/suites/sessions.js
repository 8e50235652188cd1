// The coding tools in a session, where each of its calls takes 20 ms more.

import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { observed, shellSession } from '../../__test__/support/sessions.js';
import { codingToolkit } from '../../index.js';
import { median } from '../measure.js';
import { NEEDLE, sourceTree } from '../trees.js';

const DELAY_MS = 20;
const ROUNDS = 5;
const FILE = 'package0/area1/part1/module21.ts';

/** @param {string} scratch */
export default async function sessions(scratch) {
  const root = sourceTree(scratch, 10_000, 2_000);
  writeFileSync(join(root, '.gitignore'), 'node_modules\n');
  writeFileSync(join(root, 'count.txt'), 'count 0\n');
  const git =
    'git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a';
  execFileSync('sh', ['-c', git], { cwd: root });
  sourceTree(join(root, 'node_modules'), 10_000, 100);
  const session = observed(shellSession(root), DELAY_MS);
  const { tools } = codingToolkit({ session });
  const edit = (/** @type {number} */ round) => ({
    path: 'count.txt',
    edits: [{ oldText: `count ${round}`, newText: `count ${round + 1}` }],
  });
  const add = (/** @type {number} */ round) => ({
    patch: `*** Begin Patch\n*** Add File: patched${round}.txt\n+new\n*** End Patch`,
  });
  /** @type {[work: string, tool: string, input: (round: number) => object, most?: number][]} */
  const calls = [
    ['Read', 'read_file', () => ({ path: FILE }), 2],
    ['Command', 'run_command', () => ({ command: 'ls' }), 2],
    ['Edit', 'edit_file', edit, 4],
    ['New file', 'write_file', (round) => ({ path: `new/${round}.txt`, content: 'new\n' })],
    ['Patch', 'apply_patch', add],
    ['Delete', 'delete_file', (round) => ({ path: `new/${round}.txt` })],
    ['List 10,000 files', 'list_files', () => ({ recursive: true }), 10],
    ['Search them for a rare name', 'search_text', () => ({ query: NEEDLE }), 10],
    ['Search them for a common word', 'search_text', () => ({ query: 'export' }), 10],
    [
      'Search them with no fixed text',
      'search_text',
      () => ({ query: '\\w{40}', regex: true }),
      10,
    ],
    ['Diff', 'git_diff', () => ({})],
  ];
  const rows = [];
  for (const [work, tool, input, most] of calls) {
    const [times, trips] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      const start = performance.now();
      await tools[tool].execute(input(round));
      times.push(performance.now() - start);
      trips.push(session.trips.splice(0).length);
    }
    rows.push({
      work: `In a session: ${work[0].toLowerCase()}${work.slice(1)}`,
      result: `${Math.max(...trips)} round trips, ${Math.round(median(times))} ms`,
      floor: most && `${most} round trips`,
      holds: most && Math.max(...trips) <= most,
    });
  }
  return rows;
}
