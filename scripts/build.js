// Builds what is stale: dependencies, the addon, the generated files, index.js and index.d.ts.
// `--debug` builds the addon without optimisation, which takes seconds rather than minutes.

import { copyFileSync, existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readCatalog } from './generate/catalog.js';
import { typescript } from './generate/typescript.js';
import { isStale, ROOT, run } from './shell.js';

const ADDON = 'toolbox-native.node';

/** @param {string} path @param {Buffer} content */
function holds(path, content) {
  return existsSync(path) && readFileSync(path).equals(content);
}

/** Leaves an unchanged file alone, so that nothing after it turns stale.
 * @param {string} name @param {string} text */
function update(name, text) {
  if (!holds(join(ROOT, name), Buffer.from(text))) writeFileSync(join(ROOT, name), text);
}

function buildAddon() {
  const profile = process.argv.includes('--debug') ? 'dev' : 'release';
  // Only the shared library: building the rlib beside it would turn off link-time optimisation.
  const target = ['--lib', '--crate-type=cdylib', `--profile=${profile}`, '--locked'];
  const messages = run('cargo', ['rustc', ...target, '--message-format=json-render-diagnostics'], {
    stdio: ['ignore', 'pipe', 'inherit'],
    maxBuffer: 1 << 28,
  });
  const artifacts = messages.split('\n').filter((line) => line.includes('"compiler-artifact"'));
  /** @type {string} */
  const library = JSON.parse(artifacts.at(-1) ?? '').filenames[0];
  const addon = join(ROOT, ADDON);
  if (holds(addon, readFileSync(library))) return;
  // By rename, because overwriting a loaded library crashes the process that has it.
  copyFileSync(library, `${addon}.new`);
  renameSync(`${addon}.new`, addon);
}

async function bundle() {
  const { build } = await import('esbuild');
  const { generateDtsBundle } = await import('dts-bundle-generator');
  const entry = join(ROOT, 'js/index.ts');
  const output = { noBanner: true, exportReferencedTypes: false };
  const [typings] = generateDtsBundle([{ filePath: entry, output }], {
    preferredConfigPath: join(ROOT, 'js/tsconfig.json'),
  });
  update('index.d.ts', `// Generated from js/ by \`npm run build\`. Do not edit.\n\n${typings}`);
  await build({
    entryPoints: [entry],
    outfile: join(ROOT, 'index.js'),
    bundle: true,
    platform: 'node',
    format: 'esm',
    target: 'node20.19',
  });
}

if (isStale('node_modules/.package-lock.json', ['package-lock.json'])) {
  run('npm', ['ci', '--ignore-scripts', '--include=dev']);
}
buildAddon();
const catalog = readCatalog();
update('js/generated.ts', typescript(catalog));
if (isStale('index.js', ['js', 'scripts/build.js'])) await bundle();
