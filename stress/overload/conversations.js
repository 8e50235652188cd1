// 60,000 conversations leave 24 kB of notes each and end. Then as many do that have a `scope`.
// Nothing here calls the collector, as no server would.

import assert from 'node:assert/strict';
import { scratchpad } from 'toolbox-native';
import { measure, megabytes, times } from './measure.js';

const value = 'A finding. '.repeat(2200);
const scoped = scratchpad({ scope: ({ context }) => context });

async function converse(tool, context) {
  const options = { messages: [{ role: 'user', content: 'Go.' }], context };
  await tool.execute({ operation: 'write', key: 'plan', value }, options);
  const notes = await tool.execute({ operation: 'read', key: 'plan' }, options);
  assert.equal(notes.value.length, value.length);
}

const inTurns = (tool) =>
  times(50, async (user) => {
    for (let chat = 0; chat < 1200; chat++) await converse(tool, `${user} ${chat}`);
  });

const { peak } = await measure(async () => {
  await inTurns(scratchpad);
  console.log(`After the runs: ${megabytes()} MB`);
  assert.ok(megabytes() < 350, 'ended conversations keep their memory');
  await inTurns(scoped);
});
assert.ok(peak < 600, 'scopes took too much memory');
