// A task that fits any folder.

export const task = 'Find a to-do note, or else any line of text, and mark it as seen.';

/** @returns {import('../scripted-model.js').Script} */
export function* script() {
  yield { tool: 'list_files', input: {} };
  for (const query of ['\\bTO-?DO\\b.*\\w', '^\\W*\\w{3}.{10,80}$', '\\S']) {
    const input = { query, regex: true, filesOnly: true, limit: 8 };
    const { matches = [] } = yield { tool: 'search_text', input };
    for (const { path, line } of matches) {
      const { content } = yield { tool: 'read_file', input: { path, offset: line, limit: 6 } };
      if (!content) continue;
      const edit = { oldText: content, newText: content.replace(/[^\r\n]+/, '$& (seen)') };
      const { error } = yield { tool: 'edit_file', input: { path, edits: [edit] } };
      if (!error) return `I marked line ${line} of ${path}.`;
    }
  }
  return 'This folder has no text that I can edit.';
}
