// The calls of the coding tools, in a repository of real npm packages.

import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../scripts/shell.js';

const PACKAGES = ['ai', 'typescript', 'zod'];
const VITEST = join(ROOT, '__test__/peers/vitest4/node_modules');
const SHORT = 'zod/src/v4/classic/parse.ts';
const LONG = 'typescript/lib/lib.dom.d.ts';
const HUGE = 'typescript/lib/typescript.js';
const CHANGED = 'zod/src/v4/locales';

/** Fills `root`, and leaves one folder with changes. @param {string} root */
export function makeRepository(root) {
  // With new times, git would distrust its index and read every file.
  for (const name of PACKAGES) {
    fs.cpSync(join(ROOT, 'node_modules', name), join(root, name), {
      recursive: true,
      preserveTimestamps: true,
    });
  }
  fs.mkdirSync(join(root, 'checks'));
  fs.writeFileSync(
    join(root, 'checks/sum.test.js'),
    "import { expect, test } from 'vitest';\ntest('adds', () => expect(1 + 1).toBe(2));\n",
  );
  fs.writeFileSync(join(root, 'package.json'), '{}');
  fs.writeFileSync(join(root, '.gitignore'), 'node_modules/\n/made/\n');
  if (fs.existsSync(VITEST)) {
    fs.cpSync(VITEST, join(root, 'node_modules'), { recursive: true, verbatimSymlinks: true });
  }
  const identity = ['-c', 'user.name=bench', '-c', 'user.email=bench@example.test'];
  for (const command of ['init -q', 'add .', 'commit -q --no-gpg-sign -m Start']) {
    execFileSync('git', [...identity, ...command.split(' ')], { cwd: root });
  }
  for (const name of fs.readdirSync(join(root, CHANGED))) {
    const path = join(root, CHANGED, name);
    fs.writeFileSync(path, fs.readFileSync(path, 'utf8').replaceAll('origin', 'source'));
  }
  fs.mkdirSync(join(root, 'made'));
  return root;
}

/** @param {string} root @returns {import('../interfaces.js').Case[]} */
export function codingCalls(root) {
  const [short, long] = [SHORT, LONG].map((path) => fs.readFileSync(join(root, path), 'utf8'));
  let count = 0;
  const newPath = () => `made/${count++}`;
  const newFile = (text) => {
    const path = newPath();
    fs.writeFileSync(join(root, path), text);
    return path;
  };
  const newFolder = () => {
    const path = newPath();
    fs.cpSync(join(root, CHANGED), join(root, path), { recursive: true });
    return path;
  };
  const write = (content) => () => ({ path: newPath(), content });
  const edit = (text, oldText) => () => ({
    path: newFile(text),
    edits: [{ oldText, newText: `${oldText} ` }],
  });
  const patch = (files) => () => {
    const update = () =>
      `*** Update File: ${newFile(short)}\n@@\n+// Checked.\n ${short.split('\n')[0]}\n`;
    return {
      patch: `*** Begin Patch\n${Array.from({ length: files }, update).join('')}*** End Patch`,
    };
  };
  /** A job belongs to the conversation that started it. */
  function* searchLog() {
    const ended = yield { tool: 'run_command', input: { command: `cat ${LONG}` } };
    const [jobId] = JSON.stringify(ended).match(/job_\w{10}/);
    return { operation: 'output', jobId, query: 'AbortSignal' };
  }
  const document = (name) => {
    const folder = process.env.TOOLBOX_DOCUMENTS;
    if (!folder) return 'needs TOOLBOX_DOCUMENTS';
    const bytes = fs.readFileSync(join(folder, name));
    // New bytes each time, or the answer would come from the cache.
    return () => {
      const path = `${newPath()}-${name}`;
      fs.writeFileSync(join(root, path), Buffer.concat([bytes, Buffer.alloc(count, '\n')]));
      return { path };
    };
  };
  const vitest = fs.existsSync(VITEST) ? { path: 'checks' } : 'needs the peers of the tests';

  return [
    ['read_file', 'a short file', { path: SHORT }, /safeParse/],
    ['read_file', 'a page deep in 9 MB', { path: HUGE, offset: 150_000 }, /function /],
    ['read_file', 'a Word file', document('word_sample.docx'), /swim/i],
    ['read_file', 'a PDF', document('redp5110_sampled.pdf'), /DB2/],
    ['write_file', 'a short file', write(short), /\d{15}/],
    ['write_file', '200 KB', write(long.slice(0, 200_000)), /\d{15}/],
    ['edit_file', 'a short file', edit(short, 'export const parse:'), /\d{15}/],
    ['edit_file', 'a file of 2 MB', edit(long, 'declare var AbortController:'), /\d{15}/],
    ['apply_patch', 'one file', patch(1), /made\/\d/],
    ['apply_patch', '20 files', patch(20), /made\/\d/],
    ['delete_file', 'a file', () => ({ path: newFile(short) }), /made\/\d/],
    ['delete_file', 'a folder', () => ({ path: newFolder(), recursive: true }), /made\/\d/],
    ['list_files', 'a folder', { path: 'zod' }, /package\.json/],
    ['list_files', 'a page of the tree', { recursive: true }, /entries in all/],
    ['search_text', 'a rare name', { query: 'createIdGenerator' }, /generateId/],
    ['search_text', 'a page of a common one', { query: 'undefined', context: 2 }, /cursor/],
    ['git_diff', 'one file', { path: `${CHANGED}/en.ts` }, /source/],
    ['git_diff', 'a page of many', {}, /cursor/],
    ['run_command', '`echo`', { command: 'echo $((6 * 7))' }, /42/],
    ['run_command', '9 MB of output', { command: `cat ${HUGE}` }, /bytes left out/],
    ['job', 'the list', { operation: 'list' }, /job/i],
    ['job', 'a search of 2 MB of output', searchLog, /AbortSignal/],
    ['run_vitest', 'one test', vitest, /passed/i],
  ];
}

/** A script of `count` calls such as an agent makes: mostly reads, with searches and listings. */
export function* earlierWork(root, count) {
  const paths = fs.readdirSync(join(root, 'ai/src'), { recursive: true }).sort();
  const sources = paths.filter((path) => path.endsWith('.ts')).slice(0, count);
  for (const [at, source] of sources.entries()) {
    const path = `ai/src/${source}`;
    if (at % 5 === 0) yield { tool: 'search_text', input: { query: 'import', path } };
    else if (at % 5 === 1) yield { tool: 'list_files', input: { path: join(path, '..') } };
    else yield { tool: 'read_file', input: { path } };
  }
  return 'Done.';
}
