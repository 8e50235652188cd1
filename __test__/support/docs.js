import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';

/** For `docBlocks`, the page that keeps the examples of release 0.1.0. */
export const RELEASED_EXAMPLES = '../__test__/release/examples-0.1.0.md';

/** The code blocks under a heading of a page of docs/, so that a test runs what users copy. */
export function docBlocks(page, heading) {
  const text = readFileSync(new URL(`../../docs/${page}`, import.meta.url), 'utf8');
  const section = text.split(/^## /m).find((part) => part.startsWith(`${heading}\n`));
  assert.ok(section, `${page} has no section "${heading}"`);
  return [...section.matchAll(/^```\w+\n([\s\S]*?)^```/gm)].map((match) => match[1]);
}
