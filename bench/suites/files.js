// The file tools against what a program would write by hand.

import assert from 'node:assert/strict';
import { execFile, execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import glob from 'fast-glob';
import { createSearchTextTool, listFiles, readFile } from '../../index.js';
import { race, speedRow } from '../measure.js';
import { NEEDLE, sourceText, sourceTree } from '../trees.js';

/** @param {string} folder */
export default async function run(folder) {
  return [
    await read(folder),
    await list(sourceTree(join(folder, 'list'), 50_000, 1)),
    ...(await search(sourceTree(join(folder, 'search'), 10_000, 10_500))),
    await readHugeFile(folder),
  ];
}

/** @param {string} root */
async function read(root) {
  await fs.writeFile(join(root, 'module.ts'), sourceText(0, 10_000));
  const tool = readFile({ root });
  const ours = async () => (await tool.execute({ path: 'module.ts' })).content;
  const theirs = async () => {
    const path = await fs.realpath(join(root, 'module.ts'));
    await fs.stat(path);
    return fs.readFile(path, 'utf8');
  };
  assert.equal(await ours(), await theirs());
  const times = await race({ ours, theirs }, { rounds: 40, calls: 100 });
  const peer = '`fs/promises` realpath, stat and readFile';
  return speedRow({ work: 'Read a 10 KB file', peer, ...times, floor: 1.5, goal: 5 });
}

/** @param {string} root */
async function list(root) {
  const tool = listFiles({ root, maxOutputBytes: 100_000_000, index: false });
  const ours = async () => (await tool.execute({ recursive: true })).files.length;
  const options = { cwd: root, stats: true, dot: true, onlyFiles: false };
  const theirs = async () => (await glob('**', options)).length;
  assert.equal(await ours(), await theirs());
  const times = await race({ ours, theirs }, { rounds: 15 });
  const peer = 'fast-glob with `stats`';
  return speedRow({ work: 'List 50,000 files', peer, ...times, floor: 2.5, goal: 5 });
}

/** @param {string} root */
async function search(root) {
  const tool = createSearchTextTool({ root, index: false });
  const ours = async () => (await tool.execute({ query: NEEDLE })).matches.length;
  const ripgrep = async () => {
    const { stdout } = await promisify(execFile)('rg', ['--json', '--hidden', '-F', NEEDLE, root]);
    const events = stdout.trimEnd().split('\n');
    return events.map((line) => JSON.parse(line)).filter(({ type }) => type === 'match').length;
  };
  const script = async () => {
    const pattern = new RegExp(NEEDLE);
    const paths = await glob('**', { cwd: root, dot: true, absolute: true });
    let count = 0;
    const worker = async () => {
      for (let path = paths.pop(); path; path = paths.pop()) {
        const text = await fs.readFile(path, 'utf8');
        if (pattern.test(text))
          count += text.split('\n').filter((line) => pattern.test(line)).length;
      }
    };
    await Promise.all(Array.from({ length: 32 }, worker));
    return count;
  };
  const work = 'Search 10,000 files, 105 MB';
  const against = async (peer, theirs, floor, goal) => {
    assert.equal(await ours(), await theirs());
    return speedRow({ work, peer, ...(await race({ ours, theirs }, { rounds: 15 })), floor, goal });
  };
  const version = String(spawnSync('rg', ['--version']).stdout).match(/^ripgrep (15\S+)/)?.[1];
  return [
    version
      ? await against(`ripgrep ${version} with \`--json\``, ripgrep, 1.2, 2)
      : { work, peer: 'ripgrep', result: 'needs ripgrep 15 on the PATH', floor: '1.2×' },
    await against('fast-glob, readFile and RegExp', script, 10, 20),
  ];
}

/** @param {string} root */
async function readHugeFile(root) {
  const block = `${'log entry '.repeat(10).slice(0, 99)}\n`.repeat(10_000);
  await fs.writeFile(join(root, 'huge.log'), Array(1000).fill(block));
  // In a new process, because the peak of this one is already high.
  const code = `import { readFile } from ${JSON.stringify(import.meta.resolve('../../index.js'))};
    const before = process.memoryUsage.rss();
    for (const offset of [1, 9_999_996]) {
      const { content } = await readFile.execute({ path: 'huge.log', offset, limit: 5 });
      if (content.length !== 500) throw new Error('Not five lines.');
    }
    const status = (await import('node:fs')).readFileSync('/proc/self/status', 'utf8');
    console.log(status.match(/VmHWM:\\s*(\\d+)/)[1] * 1024 - before);`;
  const row = { work: 'Five lines from each end of a 1 GB file', floor: 'under 30 MB' };
  if (process.platform !== 'linux') return { ...row, result: 'needs Linux' };
  const grown = execFileSync(process.execPath, ['--input-type=module', '-e', code], { cwd: root });
  const megabytes = Number(grown) / 1e6;
  return { ...row, result: `${megabytes.toFixed(1)} MB more memory`, holds: megabytes < 30 };
}
