// `npm run stress [scenario…]`: load and faults, bounded and on loopback. Linux only, as it reads
// /proc. Each scenario runs in a process of its own, prints what it measured and asserts on it.

import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const SCENARIOS = [
  'load',
  'fairness',
  'crashes',
  'writers',
  'disks',
  'scaling',
  'limits',
  'documents',
  'jobs',
  'overload',
];

const failed = (process.argv.length > 2 ? process.argv.slice(2) : SCENARIOS).filter((name) => {
  console.log(`\n== ${name}`);
  const script = fileURLToPath(new URL(`${name}.js`, import.meta.url));
  const options = { stdio: 'inherit', timeout: 600_000 };
  return spawnSync(process.execPath, ['--expose-gc', script], options).status !== 0;
});
console.log(failed.length > 0 ? `\nFailed: ${failed.join(', ')}` : '\nEvery scenario held.');
process.exitCode = failed.length > 0 ? 1 : 0;
