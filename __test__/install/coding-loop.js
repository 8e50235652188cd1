// An agent that repairs ./shop with the coding toolkit, from what a PDF says. Prints what it saw.

import { generateText, stepCountIs } from 'ai';
import { codingToolkit } from 'toolbox-native';
import { playing } from './scripted-model.js';

const CHECK = { tool: 'run_command', input: { command: 'sh check.sh' } };

function* script() {
  const before = yield CHECK;
  const { content } = yield { tool: 'read_file', input: { path: 'spec.pdf' } };
  const [, rate] = content.match(/rate is (\d+)/);
  const { matches } = yield { tool: 'search_text', input: { query: 'RATE=' } };
  const edits = [{ oldText: 'RATE=7', newText: `RATE=${rate}` }];
  yield { tool: 'edit_file', input: { path: matches[0].path, edits } };
  const after = yield CHECK;
  const { diff } = yield { tool: 'git_diff', input: { path: 'src' } };
  return JSON.stringify({
    exitCodes: [before.exitCode, after.exitCode],
    sandboxed: after.sandboxed,
    added: diff.match(/^\+RATE.*/gm),
  });
}

const kit = codingToolkit({ root: 'shop' });
const { text } = await generateText({
  ...playing(script),
  tools: kit.tools,
  system: kit.promptFragment,
  prompt: 'The check fails. Fix it.',
  stopWhen: stepCountIs(10),
});
await kit.close();
console.log(text);
