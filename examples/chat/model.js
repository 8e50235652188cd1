// The model of the chat server. As a real one does, it knows only what the messages hold.

import { isTextUIPart, isToolUIPart } from 'ai';
import { scriptedModel } from '../scripted-model.js';

/** @param {import('ai').UIMessage[]} messages */
export function modelFor(messages) {
  const parts = messages.at(-1)?.parts ?? [];
  const answer = parts.findLast(isToolUIPart)?.approval;
  const path = /\S+\.md/.exec(parts.find(isTextUIPart)?.text ?? '')?.[0];
  return scriptedModel(function* () {
    if (answer) return answer.approved ? 'Done.' : 'I have left it as it was.';
    const read = yield { tool: 'read_file', input: { path } };
    if (read.error) return `I cannot. ${read.error}`;
    // The last line of a read is a remark, and no part of the file.
    const content = read.slice(0, read.lastIndexOf('\n')).replace('[ ]', '[x]');
    yield { tool: 'write_file', input: { path, content } };
    return 'Done.';
  });
}
