// The install tests work in TOOLBOX_INSTALL_HOME, a folder outside the checkout where
// `.ci/install-tests.sh` has installed this folder's lockfile. Each project is a folder in it, so
// it finds `ai` and `next` above itself, and must bring only toolbox-native.

import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT, readManifest } from '../../scripts/shell.js';
import { line, pdf } from '../support/documents.js';
import { manifestOf, serveTarballs } from './registry.js';

export const HOME = process.env.TOOLBOX_INSTALL_HOME;
assert.ok(HOME, 'Run these tests with `bash .ci/install-tests.sh`.');

/** Far from any node_modules, so that what is copied there has nothing else to lean on. */
export const OUTSIDE = mkdtempSync(join(tmpdir(), 'toolbox-outside-'));
process.on('exit', () => rmSync(OUTSIDE, { recursive: true }));

const { version } = readManifest();
const PLATFORM = `linux-${process.arch}-gnu`;
export const BINARY_NAME = `toolbox-native-${PLATFORM}`;
export const MAIN = join(ROOT, `artifacts/toolbox-native-${version}.tgz`);
export const STANDALONE = join(ROOT, `artifacts/${PLATFORM}/toolbox-native-${version}.tgz`);
export const BINARY = join(ROOT, `artifacts/${BINARY_NAME}-${version}.tgz`);

/** The same binary under the name of another platform, to see which one an install picks. */
function standIn(platform) {
  const stage = mkdtempSync(join(HOME, 'stand-in-'));
  const manifest = { ...manifestOf(BINARY), ...readManifest(`npm/${platform}`) };
  write(stage, { 'package/package.json': JSON.stringify(manifest) });
  execFileSync('tar', ['-czf', 'package.tgz', 'package'], { cwd: stage });
  return join(stage, 'package.tgz');
}

const others = Object.keys(manifestOf(MAIN).optionalDependencies)
  .filter((name) => name !== BINARY_NAME)
  .map((name) => standIn(name.replace('toolbox-native-', '')));
export const PUBLISHED = await serveTarballs([MAIN, BINARY, ...others]);
export const UNPUBLISHED = await serveTarballs([]);

const hasRust = (folder) => ['cargo', 'rustc'].some((name) => existsSync(join(folder, name)));
const PATH = [
  // These two would reach their place in .bin only by an install script.
  join(HOME, `node_modules/@oven/bun-linux-${process.arch.replace('arm64', 'aarch64')}/bin`),
  join(HOME, `node_modules/@pnpm/exe.linux-${process.arch}`),
  join(HOME, 'node_modules/.bin'),
  ...process.env.PATH.split(delimiter).filter((folder) => !hasRust(folder)),
].join(delimiter);

export function write(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** A new project with agent.js. `sh` runs a command in it, by default with no Rust on the PATH. */
export function project(registry = UNPUBLISHED) {
  const folder = mkdtempSync(join(HOME, 'project-'));
  write(folder, {
    'package.json': '{ "private": true, "type": "module" }',
    'agent.js': readFileSync(new URL('agent.js', import.meta.url)),
    '.npmrc': `registry=${registry}\naudit=false\nupdate-notifier=false\n`,
  });
  copyFileSync(join(ROOT, 'examples/scripted-model.js'), join(folder, 'scripted-model.js'));
  const user = mkdtempSync(join(OUTSIDE, 'user-'));
  const isolated = { PATH, HOME: user, NEXT_TELEMETRY_DISABLED: '1', DO_NOT_TRACK: '1' };
  async function sh(command, env = isolated) {
    const options = { cwd: folder, env, timeout: 900_000 };
    const { stdout } = await promisify(execFile)('sh', ['-ec', command], options).catch((error) =>
      assert.fail(`${error.message}\n${error.stdout}`),
    );
    return stdout.trim();
  }
  return { folder, sh, env: isolated };
}

/** What `npm install` takes for each of the two places where the binary can be. */
export const LAYOUTS = { 'a binary package': 'toolbox-native', 'the binary inside': STANDALONE };

export async function installedProject(specifier = 'toolbox-native') {
  const app = project(PUBLISHED);
  await app.sh(`npm install '${specifier}'`);
  return app;
}

export async function assertAgentRuns(app, command = 'node agent.js') {
  assert.equal(await app.sh(command), 'It works.');
}

/** Runs coding-loop.js on a project whose check fails, and whose PDF holds the right value. */
export async function assertCodingLoopRuns(app, runtime = 'node') {
  write(app.folder, {
    'coding-loop.js': readFileSync(new URL('coding-loop.js', import.meta.url)),
    'shop/spec.pdf': pdf([line('The tax rate is 19 percent.')]),
    'shop/src/tax.sh': 'RATE=7\n',
    'shop/check.sh': '. src/tax.sh; test "$RATE" = 19\n',
  });
  await app.sh('git init -q shop; git -C shop add .');
  assert.deepEqual(JSON.parse(await app.sh(`${runtime} coding-loop.js`)), {
    exitCodes: [1, 0],
    sandboxed: true,
    added: ['+RATE=19'],
  });
}
