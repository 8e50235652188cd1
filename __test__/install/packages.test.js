import assert from 'node:assert/strict';
import { copyFileSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import { docBlocks } from '../support/docs.js';
import { manifestOf } from './registry.js';
import {
  assertAgentRuns,
  assertCodingLoopRuns,
  BINARY,
  BINARY_NAME,
  installedProject,
  MAIN,
  PUBLISHED,
  project,
  STANDALONE,
  write,
} from './support.js';

const MANAGERS = [
  { manager: 'npm', runtime: 'node', reinstall: 'npm ci' },
  { manager: 'pnpm', runtime: 'node', reinstall: 'pnpm install --frozen-lockfile' },
  { manager: 'bun', runtime: 'bun', reinstall: 'bun install --frozen-lockfile' },
];

function projectWith(...tarballs) {
  const app = project();
  for (const path of tarballs) copyFileSync(path, join(app.folder, basename(path)));
  return app;
}

test('the main package runs no script, and depends only on its binaries', async () => {
  const { scripts, dependencies, optionalDependencies, version } = manifestOf(MAIN);
  assert.deepEqual([scripts, dependencies, manifestOf(BINARY).scripts], Array(3).fill(undefined));
  assert.deepEqual(Object.values(optionalDependencies), Array(7).fill(version));
  assert.doesNotMatch(await project().sh(`tar -tzf '${MAIN}'`), /\.node$/m);
});

test('these tests have no Rust on the PATH', async () => {
  assert.equal(await project().sh('command -v cargo || command -v rustc || echo none'), 'none');
});

for (const { manager, runtime, reinstall } of MANAGERS) {
  const documented = (heading) =>
    docBlocks('install.md', heading).at(-1).replace('npm install', `${manager} add`);

  test(`${manager} installs the single tarball, and again from its lockfile`, async () => {
    const app = projectWith(STANDALONE);
    await app.sh(documented('From a tarball'));
    await app.sh(`rm -r node_modules; ${reinstall}`);
    await assertCodingLoopRuns(app, runtime);
  });

  if (manager !== 'pnpm') {
    test(`${manager} installs the two release tarballs`, async () => {
      const app = projectWith(MAIN, BINARY);
      await app.sh(documented('From the release tarballs'));
      await assertAgentRuns(app, `${runtime} agent.js`);
    });
  }

  test(`${manager} installs the published package with this platform's binary`, async () => {
    const app = project(PUBLISHED);
    await app.sh(`${manager} add toolbox-native; rm -r node_modules; ${reinstall}`);
    await assertCodingLoopRuns(app, runtime);
  });
}

test('the main tarball alone says what is missing', async () => {
  const app = project();
  await app.sh(`npm install '${MAIN}'`);
  await assert.rejects(app.sh('node agent.js'), new RegExp(`npm install ${BINARY_NAME}@`));
});

test('an install for another platform takes only the binary of that one', async () => {
  const app = project(PUBLISHED);
  write(app.folder, { 'package.json': '{ "dependencies": { "toolbox-native": "*" } }' });
  await app.sh(docBlocks('hosts.md', 'Serverless')[0]);
  const names = readdirSync(join(app.folder, 'node_modules')).filter((name) => name[0] !== '.');
  assert.deepEqual(names, ['toolbox-native', 'toolbox-native-linux-arm64-gnu']);
});

test('an alias serves imports of @deepagents/toolbox', async () => {
  const [fromTarball, fromRegistry] = docBlocks('install.md', 'In place of @deepagents/toolbox');
  for (const [app, command] of [
    [projectWith(STANDALONE), fromTarball],
    [project(PUBLISHED), fromRegistry],
  ]) {
    await app.sh(command);
    await app.sh(`sed -i "s|'toolbox-native'|'@deepagents/toolbox'|" agent.js`);
    await assertAgentRuns(app);
  }
});

test('require gives the same tools as import', async () => {
  const app = await installedProject();
  write(app.folder, {
    'main.cjs': `const { readFile } = require('toolbox-native');
      import('toolbox-native').then((imported) => console.log(imported.readFile === readFile));`,
  });
  assert.equal(await app.sh('node main.cjs'), 'true');
  assert.equal(await app.sh('bun main.cjs'), 'true');
});

test('workers come and go, in a process whose main thread never loads the addon', async () => {
  const app = await installedProject();
  write(app.folder, {
    'main.js': `import { once } from 'node:events';
      import { Worker } from 'node:worker_threads';
      const work = () => once(new Worker('./agent.js'), 'exit');
      for (let round = 0; round < 3; round++) await Promise.all([work(), work()]);`,
  });
  for (const runtime of ['node', 'bun']) {
    assert.deepEqual((await app.sh(`${runtime} main.js`)).split('\n'), Array(6).fill('It works.'));
  }
});

test('publint and arethetypeswrong find nothing', async () => {
  const { sh } = project();
  for (const tarball of [MAIN, BINARY, STANDALONE]) await sh(`publint run --strict '${tarball}'`);
  assert.match(await sh(`attw --no-definitely-typed '${MAIN}'`), /No problems found/);
});
