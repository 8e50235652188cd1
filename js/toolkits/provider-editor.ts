// Anthropic's text editor, as calls of our file tools.

import { ToolError } from '../binding/error.js';
import { isText } from '../binding/options.js';

export interface AnthropicEditorInput {
  command: string;
  path: string;
  file_text?: string | undefined;
  old_str?: string | undefined;
  new_str?: string | undefined;
  insert_line?: number | undefined;
  insert_text?: string | undefined;
  view_range?: readonly number[] | undefined;
}

/** Calls one of the toolkit's tools, and gives its result and its text. */
export type Run = (name: string, input: object) => Promise<{ result: unknown; text: string }>;

/** Our advice on how to go on, which names fields that the editor does not have. */
const NEXT = /(?<=For more, )add \{.*\}(?=[^\n]*\]$)/;

export async function edit(input: AnthropicEditorInput, run: Run): Promise<string> {
  const { command, path, old_str: oldText, new_str: newText } = input;
  switch (command) {
    case 'view':
      return view(input, run);
    case 'create':
      return (await run('write_file', { path, content: input.file_text })).text;
    case 'str_replace':
      return (await run('edit_file', { path, edits: [{ oldText, newText: newText ?? '' }] })).text;
    case 'insert': {
      const [line, text] = [input.insert_line, input.insert_text ?? newText];
      if (text === undefined || line === undefined || !Number.isInteger(line) || line < 0) {
        // The provider's package for `ai` 5 drops `insert_text`.
        throw new ToolError(
          'invalid_input',
          '`insert` needs `insert_line`, and the text in `new_str`.',
        );
      }
      const added = text.replace(/\r?\n$/, '').split('\n');
      const chunk = [`@@ -${line},0 @@`, ...added.map((content) => `+${content}`)].join('\n');
      return (await run('apply_patch', patchOf('Update', path, chunk))).text;
    }
    default:
      throw new ToolError(
        'invalid_input',
        '`command` must be view, create, str_replace or insert.',
      );
  }
}

/** With line numbers, by which Claude inserts and asks for ranges. */
async function view({ path, view_range: range }: AnthropicEditorInput, run: Run): Promise<string> {
  const [first = 1, last = -1] = range ?? [];
  // To our tool, 0 means the first line too, but a negative offset counts from the end.
  const offset = first === 0 ? 1 : first;
  if (offset < 1 || (last >= 0 && last < offset)) {
    const form = '[first, last], counted from 1, with -1 for the end of the file';
    throw new ToolError('invalid_input', `\`view_range\` must be ${form}.`);
  }
  try {
    const { result, text } = await run('read_file', {
      path,
      offset,
      limit: last < 0 ? undefined : last - offset + 1,
    });
    const { content } = result as { content: string };
    let number = offset;
    const numbered = content.replace(
      /[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g,
      (line) => `${number++}\t${line}`,
    );
    // The size in the last line vouches for the text above it, so it must count the numbers too.
    const remarks = text
      .slice(content.length)
      .replace(/\d+(?= bytes[.\]])/, String(Buffer.byteLength(numbered)))
      .replace(/add \{"offset":(\d+)\}/, 'view from line $1')
      .replace(NEXT, 'use a command');
    return numbered + remarks;
  } catch (error) {
    if (!(error instanceof ToolError) || error.code !== 'not_a_file') throw error;
    return (await run('list_files', { path, depth: 2 })).text.replace(NEXT, 'view a folder in it');
  }
}

/** One file's patch. Neither its path nor its diff may name another. */
export function patchOf(action: string | undefined, path: string, diff: string): { patch: string } {
  // A patch trims its paths, and so would change another file than the one that was approved.
  if (!isText(path) || path !== path.trim()) {
    throw new ToolError('invalid_input', '`path` must name a file, with no space at either end.');
  }
  const chunks = diff.replace(/^\*\*\* (?:Begin|End) Patch\s*$/gm, '');
  if (!action || /[\r\n]/.test(path) || /^\*\*\* (?!End of File)/m.test(chunks)) {
    throw new ToolError('invalid_input', 'An operation creates, updates or deletes one file.');
  }
  return { patch: `*** Begin Patch\n*** ${action} File: ${path}\n${chunks}\n*** End Patch` };
}
