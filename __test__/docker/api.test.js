// Against a mock daemon, on a socket that each test makes.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { containerTool } from 'toolbox-native';
import { HOSTS } from '../support/hosts.js';
import { failsWith, needs, scratch } from '../support/index.js';
import { withEnv } from '../support/server.js';

const recorded = (name) => readFileSync(join(process.env.TOOLBOX_RECORDINGS, 'docker', name));
const withRecordings = needs('TOOLBOX_RECORDINGS');
const list = { operation: 'list' };

/** `routes` maps the end of a path to a JSON value, to bytes, or to a function of the response. */
async function withDaemon(routes, body, at = join(scratch(), 'd.sock')) {
  const all = { '/version': { ApiVersion: '1.52' }, '/containers/json': [], ...routes };
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(`${request.method} ${request.url}`);
    const path = request.url.split('?')[0];
    const reply = all[Object.keys(all).find((end) => path.endsWith(end))];
    if (typeof reply === 'function') reply(response);
    else if (reply === undefined) response.writeHead(404).end('page not found');
    else response.end(Buffer.isBuffer(reply) ? reply : JSON.stringify(reply));
  });
  await once(
    typeof at === 'string' ? server.listen(at) : server.listen(0, '127.0.0.1'),
    'listening',
  );
  const address =
    typeof at === 'string' ? `unix://${at}` : `tcp://127.0.0.1:${server.address().port}`;
  try {
    await body(containerTool({ dockerSocket: address }), { requests, address, routes: all });
  } finally {
    server.closeAllConnections();
    server.close();
  }
}

/** A reply made of the examples in the API's specification. */
function exampleOf(schema, definitions) {
  if (schema.$ref) return exampleOf(definitions[schema.$ref.split('/').at(-1)], definitions);
  // The specification puts some of its numbers in quotes.
  if ('example' in schema)
    return schema.type === 'integer' ? Number(schema.example) : schema.example;
  if (schema.items)
    return [exampleOf(schema.items, definitions)].filter((item) => item !== undefined);
  if (!schema.properties) return undefined;
  const fields = Object.entries(schema.properties);
  return Object.fromEntries(fields.map(([name, field]) => [name, exampleOf(field, definitions)]));
}

function frame(stream, bytes) {
  const header = Buffer.from([stream, 0, 0, 0, 0, 0, 0, 0]);
  header.writeUInt32BE(bytes.length, 4);
  return Buffer.concat([header, bytes]);
}

test('it connects at the first call, and asks for the version once', async () => {
  for (const [offered, used] of [
    ['1.24', '1.24'],
    ['1.52', '1.52'],
    ['1.99', '1.5\\d'],
  ]) {
    await withDaemon({ '/version': { ApiVersion: offered } }, async (tool, { requests }) => {
      assert.deepEqual(requests, []);
      assert.deepEqual(await tool.execute(list), { containers: [] });
      await tool.execute(list);
      assert.equal(requests[0], 'GET /version');
      assert.match(
        requests.slice(1).join(),
        new RegExp(`^(GET /v${used}/containers/json[^,]*,?){2}$`),
      );
    });
  }
});

test('it negotiates again after a failure', () =>
  withDaemon({}, async (tool, { requests, routes }) => {
    await tool.execute(list);
    routes['/version'] = { ApiVersion: '1.44' };
    routes['/containers/json'] = (response) =>
      response.writeHead(400).end('client version 1.52 is too new');
    await failsWith('invalid_input', tool.execute(list), /too new/);
    routes['/containers/json'] = [];
    await tool.execute(list);
    assert.match(requests.at(-1), /^GET \/v1.44\//);
  }));

test('dockerSocket wins over DOCKER_HOST, which is read at each call', () =>
  withDaemon({}, (given, own) =>
    withDaemon(
      {},
      (_, other) =>
        withEnv({ DOCKER_HOST: other.address, DOCKER_TLS_VERIFY: '', DOCKER_TLS: '' }, async () => {
          await given.execute(list);
          assert.deepEqual([own.requests.length, other.requests.length], [2, 0]);
          await containerTool.execute(list);
          process.env.DOCKER_TLS_VERIFY = '1';
          await failsWith('invalid_config', containerTool.execute(list), /TLS/);
          process.env.DOCKER_HOST = own.address;
          await containerTool.execute(list);
          assert.deepEqual([own.requests.length, other.requests.length], [4, 2]);
        }),
      { tcp: true },
    ),
  ));

test('no daemon, another kind of server and an unusable address each say so', async () => {
  const folder = scratch({ 'plain.sock': '' });
  for (const name of ['missing.sock', 'plain.sock']) {
    const call = containerTool({ dockerSocket: join(folder, name) }).execute(list);
    assert.ok(
      (await failsWith('unavailable', call, new RegExp(`${name}.*start Docker`))).retryable,
    );
  }
  for (const reply of [undefined, Buffer.from('<html>'), {}]) {
    await withDaemon({ '/version': reply }, (tool) =>
      failsWith('bad_response', tool.execute(list), /as Docker does/),
    );
  }
  await failsWith(
    'invalid_config',
    () => containerTool({ dockerSocket: 'ssh://box.test' }),
    /ssh:/,
  );
});

test('an id that is not a name never reaches the daemon', () =>
  withDaemon({}, async (tool, { requests }) => {
    for (const containerId of [
      undefined,
      '..',
      'a/../../images/x',
      'a?signal=9',
      'a%2Fb',
      'a#',
      'a b',
      'a\r\nX: 1',
      '-a',
    ]) {
      await failsWith(
        'invalid_input',
        tool.execute({ operation: 'stop', containerId }),
        /containerId/,
      );
    }
    assert.deepEqual(requests, []);
  }));

test('a timeout and an abort each close the connection', async () => {
  let onRequest;
  let closed;
  const hang = (response) => {
    closed = once(response.socket, 'close');
    onRequest?.();
  };
  await withDaemon({ '/containers/json': hang }, async (tool, { address }) => {
    await failsWith(
      'timeout',
      containerTool({ dockerSocket: address, timeoutMs: 1000 }).execute(list),
    );
    await closed;
    const controller = new AbortController();
    onRequest = () => controller.abort('enough');
    await assert.rejects(
      tool.execute(list, { abortSignal: controller.signal }),
      (reason) => reason === 'enough',
    );
    await closed;
  });
});

test('log frames may split a character, and need no inspection from API 1.42 on', () => {
  const text = Buffer.from('a😀\n');
  const bytes = Buffer.concat([
    frame(1, text.subarray(0, 3)),
    frame(1, text.subarray(3)),
    frame(2, Buffer.from('err\n')),
  ]);
  const send = (response) => {
    response.setHeader('content-type', 'application/vnd.docker.multiplexed-stream');
    for (const byte of bytes) response.write(Buffer.from([byte]));
    response.end();
  };
  return withDaemon({ '/web/logs': send, '/web/json': {} }, async (tool) => {
    assert.deepEqual(await tool.execute({ operation: 'logs', containerId: '/web' }), {
      logs: 'a😀\nerr\n',
    });
  });
});

test('inspect stays within the budget', () => {
  const Env = Array.from({ length: 5000 }, (_, index) => `V${index}=1`);
  return withDaemon({ '/web/json': { Config: { Env } } }, async (_, { address }) => {
    const tool = containerTool({ dockerSocket: address, maxOutputBytes: 1000 });
    const { container, truncated } = await tool.execute({
      operation: 'inspect',
      containerId: 'web',
    });
    assert.ok(truncated && container.env.length > 50 && JSON.stringify(container).length <= 1000);
  });
});

test('the examples of API 1.52 are understood', withRecordings, () => {
  const { definitions } = JSON.parse(recorded('engine-api-1.52-subset.json'));
  const summary = exampleOf(definitions.ContainerSummary, definitions);
  const details = exampleOf(definitions.ContainerInspectResponse, definitions);
  const routes = {
    '/containers/json': [summary],
    '/web/json': details,
    '/start': (response) => response.writeHead(204).end(),
    '/stop': (response) => response.writeHead(304).end(),
  };
  return withDaemon(routes, async (tool) => {
    const [listed] = (await tool.execute(list)).containers;
    assert.deepEqual([listed.name, listed.state], [summary.Names[0].slice(1), summary.State]);
    const { container } = await tool.execute({ operation: 'inspect', containerId: 'web' });
    assert.deepEqual([container.id, container.health], [details.Id, details.State.Health.Status]);
    assert.ok(
      ['0.0.0.0:80->80/tcp', '2377/tcp'].every((port) => container.ports.includes(port)),
      container.ports,
    );
    for (const operation of ['start', 'stop']) {
      assert.deepEqual(await tool.execute({ operation, containerId: 'web' }), { success: true });
    }
  });
});

test('recorded replies of older daemons are understood', withRecordings, async () => {
  for (const [inspect, logs, env] of [
    ['inspect-api-1.24.json', 'logs-multiplexed.bin', ['PATH']],
    ['inspect-api-1.38-tty-null-env.json', 'logs-tty.bin', []],
  ]) {
    const routes = {
      '/version': recorded('version-api-1.38.json'),
      '/containers/json': recorded('list-api-1.16.json'),
      '/web/json': recorded(inspect),
      '/web/logs': recorded(logs),
    };
    await withDaemon(routes, async (tool) => {
      assert.deepEqual((await tool.execute(list)).containers[1].ports, ['0.0.0.0:5000->5000/tcp']);
      assert.deepEqual(
        (await tool.execute({ operation: 'inspect', containerId: 'web' })).container.env,
        env,
      );
      assert.deepEqual(await tool.execute({ operation: 'logs', containerId: 'web' }), {
        logs: 'hello\n',
      });
    });
  }
});

for (const host of HOSTS) {
  test(`${host.name} lists containers`, () =>
    withDaemon({ '/containers/json': [{ Names: ['/app/db', '/db'] }] }, async (container) => {
      const { text } = await host.run({ container }, function* () {
        return (yield { tool: 'container', input: list }).containers[0].name;
      });
      assert.equal(text, 'db');
    }));
}

test('logs do not show the secrets in the container’s variables', async () => {
  const Env = ['DATABASE_URL=postgres://app:c4nary-1@db/app', 'MODE=production'];
  const logs = ['production, as app with c4n', 'ary-1\n'].map((it) => frame(1, Buffer.from(it)));
  const routes = { '/web/logs': Buffer.concat(logs), '/web/json': { Config: { Env } } };
  await withDaemon(routes, async (tool) => {
    const result = await tool.execute({ operation: 'logs', containerId: 'web' });
    assert.equal(result.logs, 'production, as app with [masked]\n');
    assert.match(result.note, /hides a secret/);
  });
});

test('logs lose every kind of escape sequence', async () => {
  const logs = frame(1, Buffer.from('\x1b[32mok\x1b(B\x1b[m\x1b7\r\n'));
  await withDaemon({ '/web/logs': logs, '/web/json': { Config: { Tty: false } } }, async (tool) => {
    assert.equal((await tool.execute({ operation: 'logs', containerId: 'web' })).logs, 'ok\n');
  });
});

test("Podman's own states are shown as they are", () => {
  const routes = {
    '/containers/json': [{ Names: ['/web'], State: 'initialized' }],
    '/web/json': { State: { Status: 'configured', Health: { Status: 'reset' } } },
    '/web/logs': frame(1, Buffer.from('up\n')),
  };
  return withDaemon(routes, async (tool) => {
    const run = (operation) => tool.execute({ operation, containerId: 'web' });
    assert.equal((await run('list')).containers[0].state, 'initialized');
    assert.equal((await run('inspect')).container.health, 'reset');
    assert.deepEqual(await run('logs'), { logs: 'up\n' });
  });
});

test('logs that end in a failure keep their lines', async () => {
  for (const [ending, note] of [
    [
      frame(3, Buffer.from('Error grabbing logs: bad JSON\n')),
      /says: Error grabbing logs: bad JSON$/,
    ],
    [Buffer.from('not a header'), /broke off/],
  ]) {
    const logs = Buffer.concat([frame(1, Buffer.from('up\n')), ending]);
    await withDaemon({ '/web/logs': logs, '/web/json': {} }, async (tool) => {
      const result = await tool.execute({ operation: 'logs', containerId: 'web' });
      assert.deepEqual([result.logs, result.truncated], ['up\n', true]);
      assert.match(result.note, note);
    });
  }
});

test('the current context names the daemon, and DOCKER_CONTEXT another', () =>
  withDaemon({}, (_, current) =>
    withDaemon({}, (_, other) => {
      const context = (Name, Host) => JSON.stringify({ Name, Endpoints: { docker: { Host } } });
      const DOCKER_CONFIG = scratch({
        'config.json': '{ "currentContext": "current" }',
        'contexts/meta/1/meta.json': context('current', current.address),
        'contexts/meta/2/meta.json': context('other', other.address),
        'contexts/meta/3/meta.json': context('secure', 'tcp://127.0.0.1:1'),
        'contexts/tls/3/docker/': '',
      });
      const unset = { DOCKER_HOST: undefined, DOCKER_CONTEXT: undefined };
      return withEnv({ DOCKER_CONFIG, ...unset }, async () => {
        await containerTool.execute(list);
        assert.deepEqual([current.requests.length, other.requests.length], [2, 0]);
        process.env.DOCKER_CONTEXT = 'other';
        await containerTool.execute(list);
        assert.deepEqual([current.requests.length, other.requests.length], [2, 2]);
        process.env.DOCKER_CONTEXT = 'secure';
        await failsWith('invalid_config', containerTool.execute(list), /TLS/);
        process.env.DOCKER_CONTEXT = 'gone';
        await failsWith('invalid_config', containerTool.execute(list), /"gone" does not exist/);
      });
    }),
  ));
