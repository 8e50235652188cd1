import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT } from '../../scripts/shell.js';
import { docBlocks } from '../support/docs.js';
import { assertServesFiles, withClient } from '../support/mcp.js';
import { assertCodingLoopRuns, HOME, project } from './support.js';

test('an install from a git URL builds from source', async () => {
  const source = project();
  // The working tree, not HEAD. Compiled dependencies are copied, because a build in the
  // checkout's own target folder would replace the library that the checkout takes as current.
  await source.sh(
    `mkdir repository target
    git -C '${ROOT}' ls-files -z --cached --others --exclude-standard |
      tar -C '${ROOT}' --null --ignore-failed-read -T - -c | tar -C repository -x
    tar -C '${ROOT}/target' --format=posix --exclude=incremental --exclude='*toolbox[-_]*' -c debug |
      tar -C target -x
    cd repository
    git init -q
    git add .
    git -c user.name=test -c user.email=test@localhost commit -qm 'The working tree'`,
  );

  const app = project();
  const [documented] = docBlocks('install.md', 'From git');
  const install = documented.replace('/path/to/toolbox-native', `'${source.folder}/repository'`);
  // The build's own tools come from the usual registry.
  await app.sh(`rm .npmrc; ${install}`, {
    ...process.env,
    CARGO_TARGET_DIR: join(source.folder, 'target'),
    TOOLBOX_BUILD: 'debug',
  });
  assert.ok(existsSync(join(app.folder, 'node_modules/toolbox-native/toolbox-native.node')));
  await assertCodingLoopRuns(app);
  assert.ok(existsSync(join(app.folder, 'node_modules/toolbox-native/cli.js.LICENSE.txt')));
  const command = join(app.folder, 'node_modules/.bin/toolbox-native');
  const server = { command, args: ['mcp'], cwd: app.folder, env: app.env };
  await withClient({ home: HOME, revision: '2026-07-28', server }, (session) =>
    assertServesFiles(session, app.folder),
  );
});

test('in a new clone, npm ci --ignore-scripts needs no Rust, and a build says that it does', async () => {
  const { sh, env } = project();
  await sh(`git clone -q '${ROOT}' clone`);
  const withoutRust = { ...process.env, PATH: env.PATH };
  await sh('cd clone; npm ci --ignore-scripts --prefer-offline', withoutRust);
  await assert.rejects(sh('cd clone; npm run prepare', withoutRust), /needs Rust on the PATH/);
});
