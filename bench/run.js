// Runs every suite in `suites/`, or those named as arguments, each in a process of its own.
// A suite's default export takes a scratch folder and gives rows. Fails if a floor does not hold.

import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { isStale, ROOT, run } from '../scripts/shell.js';

const BENCH = join(ROOT, 'bench');
const VERDICTS = {
  true: 'holds',
  unsure: 'below, but within noise',
  false: 'BELOW THE FLOOR',
  undefined: 'not run',
};

if (isStale('bench/node_modules/.package-lock.json', ['bench/package-lock.json'])) {
  run('npm', ['ci', '--ignore-scripts'], { cwd: BENCH });
}

const all = readdirSync(join(BENCH, 'suites')).map((name) => basename(name, '.js'));
const suites = process.argv.length > 2 ? process.argv.slice(2) : all;
const machine = `${cpus()[0].model}, ${availableParallelism()} cores, ${process.platform}, Node ${process.versions.node}`;
const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'toolbox-bench-')));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

console.log(`${machine}\n\n| Work | Peer | Result | Floor | Goal | |\n|---|---|---|---|---|---|`);
const rows = [];
for (const suite of suites) {
  const folder = join(scratch, suite);
  mkdirSync(folder);
  const code = `const suite = await import('./suites/${suite}.js');
    console.log(JSON.stringify(await suite.default(process.argv[1])));`;
  const output = run(process.execPath, ['--input-type=module', '-e', code, folder], {
    cwd: BENCH,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  rmSync(folder, { recursive: true });
  for (const row of JSON.parse(output)) {
    const cells = [
      row.work,
      row.peer,
      row.result,
      row.floor,
      row.goal,
      row.floor ? VERDICTS[row.holds] : 'no floor',
    ];
    console.log(`| ${cells.join(' | ')} |`);
    rows.push(row);
  }
}
mkdirSync(join(ROOT, '.cache'), { recursive: true });
writeFileSync(join(ROOT, '.cache/bench.json'), JSON.stringify({ machine, rows }));
if (rows.some((row) => row.holds === false)) process.exitCode = 1;
