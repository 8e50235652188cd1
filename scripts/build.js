// Builds what is stale: dependencies, the addon, the generated files, index.js and its typings.
//
//   --debug    No optimisation, which takes seconds rather than minutes. An install from git takes
//              no arguments, so TOOLBOX_BUILD=debug does the same.
//   --prepare  For npm's hook, which runs on every install: does nothing if a build is current.

import { copyFileSync, existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { ADDON, compileAddon } from './build/addon.js';
import { BUNDLE_INPUTS, bundle, installBuildTools } from './build/bundle.js';
import { readCatalog } from './generate/catalog.js';
import { reference } from './generate/reference.js';
import { typescript } from './generate/typescript.js';
import { holds, isStale, ROOT, update } from './shell.js';

const ADDON_INPUTS = ['src', 'build.rs', 'Cargo.toml', 'Cargo.lock'];

const { debug = process.env.TOOLBOX_BUILD === 'debug', prepare } = parseArgs({
  options: { debug: { type: 'boolean' }, prepare: { type: 'boolean' } },
}).values;

function buildAddon() {
  const library = compileAddon({ debug });
  const addon = join(ROOT, ADDON);
  if (holds(addon, readFileSync(library))) return;
  // By rename, because overwriting a loaded library crashes the process that has it.
  copyFileSync(library, `${addon}.new`);
  renameSync(`${addon}.new`, addon);
}

if (prepare && !isStale(ADDON, ADDON_INPUTS) && !isStale('index.js', BUNDLE_INPUTS)) process.exit();
// In the hook, a package manager has as a rule just installed them, and is still running.
if (!prepare || !existsSync(join(ROOT, 'node_modules/esbuild'))) installBuildTools();
buildAddon();
const catalog = readCatalog();
update('js/generated.ts', typescript(catalog));
update('docs/reference.md', reference(catalog));
await bundle();
