// Searches and globs over two real trees, beside ripgrep and fff.

import assert from 'node:assert/strict';
import { execFile, execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { FileFinder } from '@ff-labs/fff-node';
import { createSearchTextTool, listFiles } from '../../index.js';
import { median, race, speedRow } from '../measure.js';
import { drawnFrom, JAVASCRIPT, LINUX } from '../patterns.js';

const DRAWN_SEARCHES = 16;
/** A drawn name with more matches than this would time little but the building of results. */
const MAX_MATCHES = 5000;

/** @param {string} folder */
export default async function run(folder) {
  const missing = (result) => [{ work: 'Indexed search', result: `needs ${result}`, floor: '20×' }];
  if (process.platform !== 'linux') return missing('Linux');
  if (!/^ripgrep 15/.test(spawnSync('rg', ['--version']).stdout ?? '')) {
    return missing('ripgrep 15 on the PATH');
  }
  // Both trees are copies, because the suite edits them.
  const [linux, packages] = [join(folder, 'linux'), join(folder, 'packages')];
  const source = process.env.TOOLBOX_LINUX_TREE;
  if (source) execFileSync('cp', ['-R', `${source}/.`, linux]);
  const installed = join(import.meta.dirname, '../node_modules');
  const filter = (path) => path === installed || basename(path) !== 'node_modules';
  fs.cpSync(installed, packages, { recursive: true, filter });
  execFileSync('sync', ['-f', folder]);
  return [
    ...(source ? await measure('Linux', linux, LINUX) : missing('TOOLBOX_LINUX_TREE')),
    ...(await measure('npm packages', packages, JAVASCRIPT)),
    await pageThroughFolder(join(folder, 'flat')),
  ];
}

async function measure(tree, root, { searches, withoutLiteral, globs }) {
  const options = { root, protectDependencies: false, maxOutputBytes: 100_000_000 };
  const [search, list] = [createSearchTextTool(options), listFiles(options)];
  const ours = async (input, tool = search) => (await tool.execute(input)).matches.length;
  const rows = [];
  const row = (work, peer, times, floor, goal) => {
    const mean = (side) =>
      Math.exp(times.reduce((sum, it) => sum + Math.log(it[side]), 0) / times.length);
    const means = { ours: mean('ours'), theirs: mean('theirs') };
    rows.push(speedRow({ work: `${tree}: ${work}`, peer, ...means, floor, goal }));
  };
  const besideRipgrep = async (input, rounds, tool) => {
    const counts = new Set();
    const contenders = {
      ours: async () => counts.add(await ours(input, tool)),
      theirs: async () => counts.add(await ripgrep(root, input)),
    };
    const times = await race(contenders, { rounds });
    assert.equal(counts.size, 1, `${input.query}: ${[...counts]}`);
    return times;
  };
  // Both sides read every file, so they lie close, and it takes many rounds to tell them apart.
  const scanRow = async (work, input, tool) => {
    const times = await besideRipgrep(input, 11, tool);
    const targets = { floor: 0.95, goal: 1.5 };
    rows.push(speedRow({ work: `${tree}: ${work}`, peer: 'ripgrep', ...times, ...targets }));
  };

  await scanRow('a first search', searches[0], createSearchTextTool({ ...options, index: false }));
  const { seconds, megabytes } = await buildIndex(search);
  // The second tree's index takes the place of the first's, so its memory cannot be told.
  if (tree === 'Linux') {
    const limited = (work, value, unit, floor, goal) => ({
      work: `${tree}: ${work}`,
      result: `${Number(value.toPrecision(3))} ${unit}`,
      floor: `${floor} ${unit}`,
      goal: `${goal} ${unit}`,
      holds: value <= floor,
    });
    rows.push(limited("the index's memory", megabytes, 'MB', 250, 120));
    rows.push(limited('time until it is ready', seconds, 's', 10, 4));
  }
  await scanRow('a pattern with no literal', { query: withoutLiteral, regex: true }, search);

  const entries = (await list.execute({ recursive: true })).files;
  const paths = entries.filter((entry) => !entry.isDirectory).map((entry) => entry.path);
  const drawn = [];
  for (const input of drawnFrom(root, paths)) {
    if ((await ours(input)) <= MAX_MATCHES && drawn.push(input) === DRAWN_SEARCHES) break;
  }
  const repeatedWork = `${searches.length} repeated searches`;
  const drawnWork = `${drawn.length} searches drawn at random`;
  const repeatedTimes = await inSeries(searches, (input) => besideRipgrep(input, 3));
  row(repeatedWork, 'ripgrep', repeatedTimes, 20, 100);
  row(drawnWork, 'ripgrep', await inSeries(drawn, (input) => besideRipgrep(input, 3)), 20, 100);

  const finder = FileFinder.create({ basePath: root }).value;
  await finder.waitForIndexReady(60_000);
  const fff = ({ query, regex, ignoreCase }, pageSize) => {
    const mode = regex ? 'regex' : 'plain';
    const text = ignoreCase ? query.toLowerCase() : query;
    const limits = pageSize && { pageSize, maxMatchesPerFile: pageSize };
    return finder.grep(text, { mode, smartCase: Boolean(ignoreCase), ...limits }).value.items
      .length;
  };
  // fff shares our heap, and the first call after a large result of its own has to tidy that up.
  const besideFff = (inputs, tool, pageSize) =>
    inSeries(inputs, (input) =>
      race(
        { ours: () => ours(input, tool), theirs: async () => fff(input, pageSize) },
        { rounds: 3, calls: 3 },
      ),
    );
  row(repeatedWork, 'fff', await besideFff(searches, search, 2 * MAX_MATCHES), 2, 5);
  row(drawnWork, 'fff', await besideFff(drawn, search, 2 * MAX_MATCHES), 2, 5);
  const usual = createSearchTextTool({ root, protectDependencies: false });
  row("the repeated searches, each tool's default page", 'fff', await besideFff(searches, usual));

  const byGlob = (pattern) => ({
    ours: () => list.execute({ pattern }),
    theirs: async () => assert.ok(finder.glob(pattern, { pageSize: MAX_MATCHES }).ok),
  });
  const globTimes = await inSeries(globs, (pattern) => race(byGlob(pattern), { rounds: 9 }));
  row(`${globs.length} globs`, 'fff', globTimes, 1, 2);
  finder.destroy();

  const sources = paths.filter((path) => /\.(c|js)$/.test(path));
  const afterEdits = await inSeries(searches, async (input, at) => ({
    ours: await timeAfterEdit(search, root, sources.slice(3 * at, 3 * at + 3), input),
    theirs: repeatedTimes[at].theirs,
  }));
  row('a search just after an edit', 'ripgrep', afterEdits, 20, 100);
  return rows;
}

async function ripgrep(root, { query, regex, ignoreCase }) {
  const flags = ['-n', '--hidden', '--no-require-git', '--max-columns=300'];
  if (!regex) flags.push('-F');
  if (ignoreCase) flags.push('-i');
  const options = { cwd: root, maxBuffer: 1 << 28 };
  const { stdout } = await promisify(execFile)('rg', [...flags, '-e', query, '.'], options).catch(
    (error) => (error.code === 1 ? error : Promise.reject(error)),
  );
  return stdout.split('\n').length - 1;
}

async function inSeries(inputs, time) {
  const times = [];
  for (const [at, input] of inputs.entries()) times.push(await time(input, at));
  return times;
}

/** The second search starts the index's thread, which ends when the index is ready. */
async function buildIndex(search) {
  const name = (path) => fs.promises.readFile(path, 'utf8').catch(() => 'ended');
  const threads = () =>
    fs.readdirSync('/proc/self/task').map((id) => name(`/proc/self/task/${id}/comm`));
  await search.execute({ query: 'no_such_symbol_here' });
  const before = process.memoryUsage.rss();
  await search.execute({ query: 'no_such_symbol_here' });
  const start = performance.now();
  do await sleep(50);
  while ((await Promise.all(threads())).includes('toolbox-index\n'));
  const seconds = (performance.now() - start) / 1000;
  return { seconds, megabytes: (process.memoryUsage.rss() - before) / 1e6 };
}

async function pageThroughFolder(root) {
  const times = [];
  for (const count of [20_000, 200_000]) {
    const path = String(count);
    fs.mkdirSync(join(root, path), { recursive: true });
    for (let at = 0; at < count; at++) fs.writeFileSync(join(root, path, `file${at}`), '');
    await sleep(100);
    const [list, start] = [listFiles({ root }), performance.now()];
    let listed = 0;
    for (let next = {}; next; ) {
      const page = await list.execute({ path, ...next });
      [listed, next] = [listed + page.files.length, page.next];
    }
    times.push(performance.now() - start);
    assert.equal(listed, count);
  }
  const growth = times[1] / times[0];
  return {
    work: 'Every page of a folder of 200,000 files',
    result: `${times[1].toFixed(0)} ms, ${growth.toFixed(1)} times as long as for 20,000`,
    floor: 'under 20 times',
    holds: growth < 20,
  };
}

/** Adds a line to each file in turn, and times a search that must find it, too. */
async function timeAfterEdit(search, root, paths, { query, regex, ignoreCase }) {
  const times = [];
  for (const path of paths) {
    const added = `added_at_${process.hrtime.bigint()}`;
    const either = `${regex ? query : query.replaceAll('.', '\\.')}|${added}`;
    fs.appendFileSync(join(root, path), `\n${added}\n`);
    const start = performance.now();
    const { matches } = await search.execute({ query: either, regex: true, ignoreCase });
    times.push(performance.now() - start);
    assert.ok(matches.some((match) => match.preview === added));
  }
  return median(times);
}
