// Shows each call and its result, shortened to fit a terminal.

import { styleText } from 'node:util';

const MAX_LINES = 12;
const MAX_WIDTH = 110;

/** @param {Parameters<typeof styleText>[0]} style @param {string} text */
const styled = (style, text) => (process.stdout.isTTY ? styleText(style, text) : text);

/** @param {{ content: readonly any[] }} step */
export function printStep({ content }) {
  for (const part of content) {
    if (part.type !== 'tool-result' && part.type !== 'tool-error') continue;
    console.log(`\n${styled('cyan', `→ ${part.toolName}`)} ${shorten(JSON.stringify(part.input))}`);
    const lines = part.error ? [styled('red', String(part.error))] : linesOf(part.output);
    for (const line of lines) console.log(`  ${shorten(line)}`);
  }
}

/** Short fields on one line, then each list or text on lines of its own.
 * @param {Record<string, unknown>} result @returns {string[]} */
function linesOf(result) {
  const facts = [];
  const blocks = [];
  for (const [name, value] of Object.entries(result)) {
    const isText = typeof value === 'string' && value.includes('\n');
    const lines = Array.isArray(value) ? value.flatMap(describe) : isText ? splitLines(value) : [];
    if (lines.length === 0) facts.push(`${name}: ${JSON.stringify(value)}`);
    else blocks.push(`${name}:`, ...lines.slice(0, MAX_LINES).map((line) => `  ${line}`));
    if (lines.length > MAX_LINES) blocks.push(`  … ${lines.length - MAX_LINES} more`);
  }
  return [styled('dim', facts.join(', ')), ...blocks];
}

/** @param {Record<string, any>} item */
function describe(item) {
  const place = item.line ? `${item.path}:${item.line}` : item.path;
  if ('preview' in item) return `${place}  ${item.preview.trim()}`;
  if ('message' in item) return [`${place}  ${item.name}`, ...splitLines(item.message)];
  if ('status' in item) return `${place}  ${item.status}, +${item.additions} -${item.deletions}`;
  return item.isDirectory ? `${place}/` : `${place}  ${item.size} bytes`;
}

/** @param {string} text */
const splitLines = (text) => text.trimEnd().split(/\r?\n/);

/** @param {string} line */
const shorten = (line) => (line.length > MAX_WIDTH ? `${line.slice(0, MAX_WIDTH)}…` : line);
