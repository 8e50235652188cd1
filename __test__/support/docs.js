import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';

/** The code blocks under a heading of a page of docs/, so that a test runs what users copy. */
export function docBlocks(page, heading) {
  const text = readFileSync(new URL(`../../docs/${page}`, import.meta.url), 'utf8');
  const section = text.split(/^## /m).find((part) => part.startsWith(`${heading}\n`));
  assert.ok(section, `${page} has no section "${heading}"`);
  return [...section.matchAll(/^```\w+\n([\s\S]*?)^```/gm)].map((match) => match[1]);
}
