import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { join } from 'node:path';

/**
 * Starts a loopback server that never keeps the process alive.
 *
 * `answer` is a reply, or a function of the request and Node's response that gives one. A function
 * that gives nothing has taken over the response. A reply is `{ status, headers, body }` or
 * `{ status, headers, json }`. `requests` collects `{ method, url, path, query, headers, body, json,
 * at }`.
 */
export async function serve(answer, tls) {
  const requests = [];
  const listener = async (incoming, response) => {
    const at = performance.now();
    const chunks = [];
    for await (const chunk of incoming) chunks.push(chunk);
    const { method, url, headers } = incoming;
    const { pathname: path, searchParams } = new URL(url, 'http://server.test');
    const body = Buffer.concat(chunks).toString();
    const request = {
      ...{ method, url, path, headers, body, at },
      query: Object.fromEntries(searchParams),
      get json() {
        return JSON.parse(body);
      },
    };
    requests.push(request);
    const reply = typeof answer === 'function' ? await answer(request, response) : answer;
    if (!reply) return;
    const isJson = 'json' in reply;
    response.writeHead(reply.status ?? 200, {
      ...(isJson && { 'content-type': 'application/json' }),
      ...reply.headers,
    });
    response.end(isJson ? JSON.stringify(reply.json) : reply.body);
  };
  const server = tls ? createSecureServer(tls, listener) : createServer(listener);
  server.on('connection', (socket) => socket.unref());
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  server.unref();
  const { port } = server.address();
  return { url: `${tls ? 'https' : 'http'}://127.0.0.1:${port}`, port, requests, server };
}

/** An `answer` that gives these in turn, and then repeats the last. */
export function inTurn(...answers) {
  let count = 0;
  return (request, response) => {
    const answer = answers[Math.min(count++, answers.length - 1)];
    return typeof answer === 'function' ? answer(request, response) : answer;
  };
}

/** An `answer` that drops the connection. */
export function reset(_, response) {
  response.socket.destroy();
}

/** An `answer` that sends `chunk` again and again, `pauseMs` apart, until the client leaves. */
export function endless(chunk, pauseMs = 0, headers = {}) {
  return (_, response) => {
    response.writeHead(200, headers);
    const timer = setInterval(() => response.write(chunk), pauseMs).unref();
    response.on('close', () => clearInterval(timer));
  };
}

/** The text of a recorded reply. Tests that call this need `TOOLBOX_RECORDINGS`. */
export function recording(path) {
  return readFileSync(join(process.env.TOOLBOX_RECORDINGS, path), 'utf8');
}

/** Runs `work` with these environment variables. `undefined` unsets one. */
export async function withEnv(variables, work) {
  const apply = (entries) => {
    for (const [name, value] of entries) {
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
    }
  };
  const before = Object.keys(variables).map((name) => [name, process.env[name]]);
  apply(Object.entries(variables));
  try {
    return await work();
  } finally {
    apply(before);
  }
}
