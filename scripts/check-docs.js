// Type-checks the TypeScript and JavaScript blocks of the docs, and checks their links and length.
// Blocks that import other hosts need the packages in `__test__/peers`, which `.ci/run` installs.

import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { ROOT } from './shell.js';

const PEERS = join(ROOT, '__test__/peers');
const BLOCK = /^```(ts|typescript|js|javascript)\n([\s\S]*?)^```/gm;
/** For the README and the written pages of docs/ together, counted as `wc -w` does. */
const MAX_WORDS = 17_000;

const docs = readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`);
const released = '__test__/release/examples-0.1.0.md';
const pages = [...readdirSync(ROOT), ...docs, released].filter((name) => name.endsWith('.md'));
const homes = [ROOT, ...readdirSync(PEERS).map((group) => join(PEERS, group))];
/** @type {string[]} */
const problems = [];

/** The folder from which all of a block's imports resolve. @param {string} code */
function homeOf(code) {
  const packages = ts
    .preProcessFile(code)
    .importedFiles.map(({ fileName }) => fileName.match(/^(@[^/]+\/)?[^/]+/)?.[0] ?? '')
    .filter((name) => !existsSync(join(ROOT, 'node_modules', name)))
    .filter((name) => name !== 'toolbox-native' && !name.startsWith('node:'));
  const hasAll = (/** @type {string} */ home) =>
    packages.every((name) => existsSync(join(home, 'node_modules', name)));
  return homes.find(hasAll) ?? ROOT;
}

/** @param {string} page */
function anchorsOf(page) {
  const headings = readFileSync(page, 'utf8').match(/(?<=^#+ ).*/gm) ?? [];
  return headings.map((text) =>
    text
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

/** Each block's file, with the page that it is from. @type {Map<string, string>} */
const blocks = new Map();
for (const page of pages) {
  const text = readFileSync(join(ROOT, page), 'utf8');
  for (const { 2: code = '', index } of text.matchAll(BLOCK)) {
    const folder = join(homeOf(code), '.doc-blocks');
    const file = join(folder, `${blocks.size}.mts`).replaceAll('\\', '/');
    mkdirSync(folder, { recursive: true });
    // Blank lines in front make the reported line numbers those of the page.
    writeFileSync(file, '\n'.repeat(text.slice(0, index).split('\n').length) + code);
    blocks.set(file, page);
  }
  for (const [link, path, anchor] of text.matchAll(/\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]+))?\)/g)) {
    const target = path ? join(ROOT, dirname(page), path) : join(ROOT, page);
    if (!existsSync(target) || (anchor && !anchorsOf(target).includes(anchor))) {
      problems.push(`${page}: broken link ${link.slice(1)}`);
    }
  }
}

const words = ['README.md', ...docs]
  .filter((page) => page.endsWith('.md') && page !== 'docs/reference.md')
  .flatMap((page) => readFileSync(join(ROOT, page), 'utf8').match(/\S+/g) ?? []).length;
if (words > MAX_WORDS) problems.push(`The manual has ${words} words. Cut it to ${MAX_WORDS}.`);

const program = ts.createProgram([...blocks.keys()], {
  strict: true,
  noEmit: true,
  skipLibCheck: true,
  target: ts.ScriptTarget.ES2023,
  module: ts.ModuleKind.NodeNext,
  types: ['node'],
  paths: { 'toolbox-native': [join(ROOT, 'index.d.ts')] },
});
for (const { file, start = 0, messageText } of ts.getPreEmitDiagnostics(program)) {
  const line = (file?.getLineAndCharacterOfPosition(start).line ?? 0) + 1;
  const page = blocks.get(file?.fileName ?? '') ?? file?.fileName;
  problems.push(`${page}:${line}: ${ts.flattenDiagnosticMessageText(messageText, '\n')}`);
}
for (const home of homes) rmSync(join(home, '.doc-blocks'), { recursive: true, force: true });

console.log([...problems, `${blocks.size} code blocks, ${problems.length} problems`].join('\n'));
if (problems.length > 0) process.exitCode = 1;
