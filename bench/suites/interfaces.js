// Every tool through each way that users call it, most on a small input and a large one.
// The MCP program has only the coding tools here, as its web tools cannot be pointed at a mock.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { convertToModelMessages } from 'ai';
import { codingToolkit } from '../../index.js';
import { codingCalls, earlierWork, makeRepository } from '../calls/coding.js';
import { serviceFamilies } from '../calls/services.js';
import { direct, loop, oneByOne, runLoop } from '../interfaces.js';
import { ourServer } from '../mcp.js';
import { median, race } from '../measure.js';

/** @typedef {import('../measure.js').Row} Row */

const EARLIER_RESULTS = 200;
const ROUNDS = 3;
/** A turn ends at either number. */
const TURN_CALLS = 10;
const TURN_MS = 25;
/** An interface may take this many times as long as `execute`, and this much more for itself. */
const MAX_FACTOR = 2;
const MAX_EXTRA_MS = 10;
const MAX_REOPEN_MS = 20;

/** @param {string} folder @returns {Promise<Row[]>} */
export default async function run(folder) {
  const root = makeRepository(join(folder, 'project'));
  const kit = codingToolkit({ root });
  const server = await ourServer(root);
  // Both processes start their index now, or it would arrive in the middle of a row.
  for (const input of [{ query: 'first_absent' }, { query: 'second_absent' }]) {
    await Promise.all([kit.tools.search_text.execute(input), server.call('search_text', input)]);
  }
  const coding = { tools: kit.tools, cases: codingCalls(root) };
  const earlier = await runLoop(kit.tools, () => earlierWork(root, EARLIER_RESULTS));
  const history = [{ role: 'user', content: 'Begin.' }, ...earlier.response.messages];
  assert.equal(history.filter(({ role }) => role === 'tool').length, EARLIER_RESULTS);

  const rows = [await reopen(kit.tools, earlier)];
  for (const { tools, cases } of [coding, ...(await serviceFamilies(folder))]) {
    const interfaces = [
      direct(tools),
      loop('AI SDK', tools),
      loop(`after ${EARLIER_RESULTS} results`, tools, history),
      oneByOne('MCP', server.names, server.call),
    ];
    for (const one of cases) rows.push(await compare(one, interfaces));
  }
  await Promise.all([kit.close(), server.close()]);
  return rows;
}

/**
 * @param {import('../interfaces.js').Case} one
 * @param {import('../interfaces.js').Interface[]} interfaces The first is the one to compare with.
 * @returns {Promise<Row>}
 */
async function compare(one, interfaces) {
  const [tool, what, input] = one;
  const row = {
    work: `\`${tool}\`, ${what}`,
    floor: `${MAX_FACTOR} times \`execute\`, plus ${MAX_EXTRA_MS} ms`,
  };
  if (typeof input === 'string') return { ...row, result: input, holds: undefined };
  const offering = interfaces.filter(({ offers }) => offers.includes(tool));
  const samples = offering.map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [at, { play }] of offering.entries()) await play(() => turn(one, samples[at]));
  }
  const times = samples.map(median);
  const figures = offering.map(({ name }, at) => `${name} ${Number(times[at].toPrecision(2))}`);
  const holds = Math.max(...times) <= MAX_FACTOR * times[0] + MAX_EXTRA_MS;
  return { ...row, result: `${figures.join(', ')} ms`, holds };
}

/** Times each call from when it is asked for until its result is there: in a loop, one step. */
function* turn([tool, , given, shows], times) {
  const end = performance.now() + TURN_MS;
  for (let call = 0; call < TURN_CALLS && (call === 0 || performance.now() < end); call++) {
    const made = typeof given === 'function' ? given() : given;
    const input = Symbol.iterator in made ? yield* made : made;
    const start = performance.now();
    const result = yield { tool, input };
    times.push(performance.now() - start);
    assert.ok(!result.error, `${tool}: ${result.error}`);
    assert.match(JSON.stringify(result), shows);
  }
  return 'Done.';
}

/** A chat server makes the text of every stored result again for each message. @returns {Promise<Row>} */
async function reopen(tools, { steps }) {
  const parts = steps
    .flatMap((step) => step.toolResults)
    .map(({ toolName, toolCallId, input, output }) => ({
      ...{ type: `tool-${toolName}`, state: 'output-available' },
      ...{ toolCallId, input, output },
    }));
  const stored = JSON.parse(JSON.stringify([{ role: 'assistant', parts }]));
  const convert = () => convertToModelMessages(stored, { tools });
  const results = (await convert()).at(-1).content;
  assert.equal(results.filter(({ output }) => output.type === 'text').length, EARLIER_RESULTS);
  const { time } = await race({ time: convert }, { rounds: 15 });
  return {
    work: `\`convertToModelMessages\` on a stored chat of ${EARLIER_RESULTS} results`,
    result: `${time.toFixed(1)} ms`,
    floor: `under ${MAX_REOPEN_MS} ms`,
    holds: time < MAX_REOPEN_MS,
  };
}
