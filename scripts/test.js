// Runs the Rust tests, the type tests and the behaviour tests. `npm test` builds first.

import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, run } from './shell.js';

const files = readdirSync(join(ROOT, '__test__')).filter((name) => name.endsWith('.test.js'));

run('cargo', ['test', '--locked', '--quiet']);
run(process.execPath, ['node_modules/typescript/bin/tsc', '-p', '__test__/types']);
run(process.execPath, [
  '--test',
  '--test-reporter=spec',
  ...files.map((name) => join('__test__', name)),
]);
