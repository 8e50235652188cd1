// A chat server with one toolkit for all its users, each in a folder of their own. It stores their
// UI messages, and asks before a change, with its diff. It keeps nothing in memory between turns.
//
//   node examples/chat-server.js           two users talk to it, and it restarts in between
//   node examples/chat-server.js FOLDER    only the server, with its data in FOLDER

import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import * as ai from 'ai';
import { codingToolkit } from 'toolbox-native';
import { modelFor } from './chat/model.js';
import { playUsers, USERS } from './chat/users.js';

/** @typedef {{ text?: string, approved?: boolean }} Turn What a user says, or their answer. */

const folder = process.argv[2] ?? '';

const kit = codingToolkit({
  root: ({ context }) => join(folder, 'homes', context.user),
  needsApproval: 'writes',
  sandbox: 'auto',
});

/** A user has one turn at a time, or a double click would run an approved call twice. */
const busy = new Set();

const server = createServer(async (request, response) => {
  // The name goes into a path, so it comes from your sign-in, and never from the request itself.
  const user = USERS.get(request.headers.authorization ?? '');
  if (!user) return response.writeHead(401).end();
  if (busy.has(user)) return response.writeHead(409).end();
  busy.add(user);
  try {
    response.end(JSON.stringify(await chat(user, /** @type {Turn} */ (await json(request)))));
  } catch (error) {
    console.error(error);
    response.writeHead(500).end();
  } finally {
    busy.delete(user);
  }
});

if (folder) server.listen(0, '127.0.0.1', () => console.log(JSON.stringify(server.address())));
else await playUsers(import.meta.url);

/** @param {string} user @param {Turn} turn */
async function chat(user, { text, approved }) {
  // The server keeps the messages. A client that sent them could write its own tool calls.
  const file = join(folder, `${user}.json`);
  /** @type {ai.UIMessage[]} */
  const messages = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : [];
  // A user who says something else has not said yes. The SDK acts only on answers that end the
  // chat, so such a call gets its result here.
  for (const part of questionsIn(messages)) {
    const approval = { ...part.approval, approved: !text && approved === true };
    Object.assign(part, { state: text ? 'output-denied' : 'approval-responded', approval });
  }
  if (text) messages.push({ id: ai.generateId(), role: 'user', parts: [{ type: 'text', text }] });

  const context = { user };
  const saved = await reply(messages, context);
  writeFileSync(file, JSON.stringify(saved));

  // With the messages, a preview knows what this chat has read, as the real call will.
  const previews = questionsIn(saved).map(async (part) => {
    const tool = Object(kit.tools)[ai.getToolName(part)];
    const preview = await tool.preview?.(part.input, { context, messages: saved }).catch(String);
    return preview?.diff ?? preview ?? JSON.stringify(part.input);
  });
  const said = saved.at(-1)?.parts.findLast(ai.isTextUIPart)?.text;
  return { text: said, questions: await Promise.all(previews) };
}

/** The messages with the model's reply. @param {ai.UIMessage[]} messages @param {object} context */
async function reply(messages, context) {
  const { tools, promptFragment } = kit;
  const result = ai.streamText({
    model: modelFor(messages),
    system: promptFragment,
    messages: await ai.convertToModelMessages(messages, { tools }),
    tools,
    experimental_context: context,
    stopWhen: ai.stepCountIs(10),
  });
  let all = messages;
  const stream = result.toUIMessageStream({
    originalMessages: messages,
    generateMessageId: ai.generateId,
    onFinish: (finished) => {
      all = finished.messages;
    },
  });
  await ai.consumeStream({ stream });
  return all;
}

/** The calls that wait for an approval. @param {ai.UIMessage[]} messages */
function questionsIn(messages) {
  const calls = messages.at(-1)?.parts.filter(ai.isToolUIPart) ?? [];
  return calls.filter((part) => part.state === 'approval-requested');
}
