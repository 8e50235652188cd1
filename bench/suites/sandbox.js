// What the default sandbox costs: to start a command, and over everyday work.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import spawn from 'nano-spawn';
import { createSubprocessTool } from '../../index.js';
import { ROOT } from '../../scripts/shell.js';
import { race, reaches, speedRow } from '../measure.js';

const MAX_EXTRA = 0.25;
const VITEST = join(ROOT, '__test__/peers/vitest4/node_modules');

/** @typedef {import('../measure.js').Row} Row */

/** @param {string} scratch @returns {Promise<Row[]>} */
export default async function sandbox(scratch) {
  process.env.TMPDIR = scratch;
  /** @param {string} name @param {Record<string, string>} files */
  const project = (name, files) => {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(scratch, name, path)), { recursive: true });
      writeFileSync(join(scratch, name, path), text);
    }
    return join(scratch, name);
  };

  const tests = Array.from({ length: 5 }, (_, index) => [
    `${index}.test.ts`,
    "import { expect, test } from 'vitest';\ntest('adds', () => expect(1 + 1).toBe(2));",
  ]);
  const vitest = project('vitest', { 'package.json': '{}', ...Object.fromEntries(tests) });
  if (existsSync(VITEST)) {
    cpSync(VITEST, join(vitest, 'node_modules'), { recursive: true, verbatimSymlinks: true });
  }

  // Real packages, as tarballs, so that no registry is needed.
  const names = ['zod', 'fast-glob', 'linkedom', 'turndown'];
  const npm = project('npm', { 'package.json': '{}' });
  for (const name of names) {
    const folder = join(scratch, name, 'package');
    cpSync(join(ROOT, 'bench/node_modules', name), folder, { recursive: true });
    writeFileSync(join(folder, 'package.json'), JSON.stringify({ name, version: '1.0.0' }));
    execFileSync('tar', ['czf', join(npm, `${name}.tgz`), '-C', dirname(folder), 'package']);
  }
  const install = ['install', '--offline', '--no-audit', ...names.map((name) => `${name}.tgz`)];
  execFileSync('npm', install, { cwd: npm });

  const cargo = project('cargo', {
    'Cargo.toml': '[package]\nname = "demo"\nedition = "2021"\n',
    'src/main.rs': 'fn main() { println!("{:?}", std::env::args().collect::<Vec<_>>()); }',
  });

  const rows = [
    await start('`echo hi` in the Linux source tree', 0.7, 1.5),
    await overhead('`tsc` on this package', ROOT, 'node_modules/.bin/tsc'),
    await overhead(
      'A vitest run of five files',
      existsSync(VITEST) && vitest,
      'node_modules/.bin/vitest run',
    ),
    await overhead('`npm ci` of four packages from the cache', npm, 'npm ci --offline --no-audit'),
    await overhead('A small `cargo build`', cargo, 'rm -rf target && cargo build --offline -q'),
  ];
  const ballast = Buffer.alloc(2 ** 30, 1);
  rows.splice(1, 0, await start('The same in a host that holds 1 GB', 8, 20));
  assert.equal(ballast.at(-1), 1);
  return rows;
}

/** @param {string} work @param {number} floor @param {number} goal @returns {Promise<Row>} */
async function start(work, floor, goal) {
  const [cwd, peer] = [process.env.TOOLBOX_LINUX_TREE, 'nano-spawn, no sandbox'];
  if (!cwd)
    return { work, peer, result: 'needs TOOLBOX_LINUX_TREE', floor: `${floor}×`, holds: undefined };
  const tool = createSubprocessTool({ cwd, shell: 'bash' });
  const times = await race(
    {
      ours: async () => assert.equal((await tool.execute({ command: 'echo hi' })).stdout, 'hi\n'),
      theirs: async () =>
        assert.equal((await spawn('bash', ['-c', 'echo hi'], { cwd })).stdout, 'hi'),
    },
    { rounds: 20, calls: 5 },
  );
  return speedRow({ work, peer, ...times, floor, goal });
}

/** @param {string} work @param {string | false} cwd @param {string} command @returns {Promise<Row>} */
async function overhead(work, cwd, command) {
  const row = {
    work,
    peer: '`sandbox: false`',
    floor: `at most ${MAX_EXTRA * 100}% longer`,
    goal: '5%',
  };
  if (!cwd) return { ...row, result: 'needs the peers of the tests', holds: undefined };
  /** @param {boolean} sandbox */
  const contender = (sandbox) => async () => {
    const { exitCode, stdout, stderr } = await createSubprocessTool({ cwd, sandbox }).execute({
      command,
    });
    assert.equal(exitCode, 0, stdout + stderr);
  };
  const times = await race({ ours: contender(true), theirs: contender(false) }, { rounds: 11 });
  const { ours: on, theirs: off } = times;
  const extra = on / off - 1;
  const result = `${Math.ceil(extra * 100)}% longer (${Math.round(on)} ms against ${Math.round(off)} ms)`;
  return { ...row, result, holds: reaches(1 / (1 + MAX_EXTRA), times) };
}
