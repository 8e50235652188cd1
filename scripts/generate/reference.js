// Writes the reference page from the registry.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../shell.js';
import { asSchema, typeOf } from './typescript.js';

/** @typedef {import('./catalog.js').Schema} Schema */

/** @param {string} folder */
function sourcesIn(folder) {
  const names = readdirSync(join(ROOT, folder)).sort();
  return names.map((name) => readFileSync(join(ROOT, folder, name), 'utf8'));
}

/** The exports that give a tool, and what the first one's doc comment says. @param {string} name */
function exportsOf(name) {
  const declaration = /\/\*\*((?:(?!\*\/)[\s\S])*)\*\/\s*export const (\w+)[^;]*?\(\s*'(\w+)'/g;
  const direct = [...sourcesIn('js/tools').join('').matchAll(declaration)].filter(
    (match) => match[3] === name,
  );
  const kits = sourcesIn('js/toolkits')
    .filter((source) => new RegExp(`'${name}'|\\b${name}:`).test(source))
    .flatMap((source) => source.match(/(?<=export function )\w+Toolkit/) ?? []);
  const names = new Set([...direct.map((match) => match[2]), ...kits]);
  if (names.size === 0) throw new Error(`No export in js/ gives the tool ${name}.`);
  const summary = direct[0]?.[1]?.replace(/\s*\n\s*\*?\s*/g, ' ').trim() ?? '';
  return { names: [...names], summary };
}

/** @param {string[]} head @param {string[][]} rows */
function table(head, rows) {
  const line = (/** @type {string[]} */ cells) =>
    `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |\n`;
  return `${line(head)}|${'---|'.repeat(head.length)}\n${rows.map(line).join('')}`;
}

/** The bounds that the schema enforces. @param {Schema} field */
function boundsOf({ minimum, maximum, maxLength, maxItems }) {
  const count = (/** @type {number} */ value) => value.toLocaleString('en');
  if (maximum !== undefined) return `${count(minimum ?? 0)} to ${count(maximum)}`;
  if (maxLength !== undefined) return `${count(maxLength)} characters`;
  if (maxItems !== undefined) return `${count(maxItems)} items`;
  return minimum ? `from ${minimum}` : '';
}

/** @param {Schema} schema @param {boolean} isResult */
function fieldTable(schema, isResult) {
  const rows = Object.entries(schema.properties ?? {}).map(([name, value]) => {
    const field = asSchema(value);
    const type = typeOf(field, isResult).replaceAll('readonly ', '').replaceAll(' | undefined', '');
    const cells = [
      `\`${name}${schema.required?.includes(name) ? '' : '?'}\``,
      /^[A-Z]\w+(\[\])?$/.test(type)
        ? `[\`${type}\`](#${type.replace('[]', '').toLowerCase()})`
        : `\`${type}\``,
      (field.description ?? '').replace(/"[^"`]*\*[^"`]*"/g, (glob) => `\`${glob.slice(1, -1)}\``),
    ];
    return isResult ? cells : [...cells, boundsOf(field)];
  });
  const head = ['Field', 'Type', 'Meaning'];
  return rows.length > 0 ? table(isResult ? head : [...head, 'Limit'], rows) : 'None.\n';
}

/** @param {import('./catalog.js').Catalog} catalog */
export function reference({ tools, limits, errorCodes }) {
  /** The first tool that each table of options was printed for. @type {Map<string, string>} */
  const printed = new Map();
  /** @type {Map<string, string>} */
  const types = new Map();
  const sections = tools.map((tool) => {
    for (const part of [tool.options, tool.input, tool.result]) {
      const isResult = part === tool.result;
      for (const [name, schema] of Object.entries(part.$defs ?? {})) {
        const body = schema.properties
          ? fieldTable(schema, isResult)
          : `\`${typeOf(schema, isResult)}\`\n`;
        types.set(
          name,
          [`### ${name}\n`, schema.description && `${schema.description}\n`, body]
            .filter(Boolean)
            .join('\n'),
        );
      }
    }
    const { names, summary } = exportsOf(tool.name);
    const options = fieldTable(tool.options, false);
    const twin = tool.options.properties && printed.get(options);
    if (!twin) printed.set(options, tool.name);
    const facts = [
      ['Given by', names.map((name) => `\`${name}\``).join(', ')],
      ['Effect', tool.effect],
      ['Deadline', `${tool.timeoutMs / 1000} s`],
      ['Errors', tool.errors.map((code) => `\`${code}\``).join(', ') || 'only the common ones'],
    ];
    return [
      `## ${tool.name}\n`,
      ...(summary ? [`${summary}\n`] : []),
      facts.map(([label, value]) => `- ${label}: ${value}\n`).join(''),
      `**Input**\n\n${fieldTable(tool.input, false)}`,
      `**Result**\n\n${fieldTable(tool.result, true)}`,
      `**Options**\n\n${twin ? `As for [\`${twin}\`](#${twin}).\n` : options}`,
    ].join('\n');
  });
  const codes = (errorCodes.oneOf ?? []).map((code) => [
    `\`${code.const}\``,
    code.description ?? '',
  ]);
  return [
    '<!-- Generated from the registry by `npm run build`. Do not edit. -->\n\n# Reference\n',
    `${tools.map(({ name }) => `[${name}](#${name})`).join(' · ')}\n`,
    'Any tool can also fail with `invalid_input`, `invalid_config`, `too_large`, `timeout`, `unavailable`, `io` or `internal`. ' +
      'A tool that takes `root` also takes [`session`](sessions.md), and `root`, `cwd`, `env` and `headers` may be [functions of the call](servers.md). ' +
      'Each takes the [options of every tool](tools.md#options), which include these two:\n',
    fieldTable(limits, false),
    ...sections,
    '## Types\n',
    ...[...types.keys()].sort().map((name) => types.get(name)),
    `## Error codes\n\n${table(['Code', 'Meaning'], codes)}`,
  ].join('\n');
}
