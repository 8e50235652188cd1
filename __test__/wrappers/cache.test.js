import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  cached,
  composeTool,
  guarded,
  listFiles,
  neverThrow,
  readFile,
  scratchpad,
  sqlToolkit,
  writeFile,
} from 'toolbox-native';
import { failsWith, scratch } from '../support/index.js';
import { abortable, collect, gate, spy } from '../support/own-tools.js';

/** Answers with the number of the run. */
const counter = () => spy((_input, _options, run) => run);

async function answers(tool, calls) {
  const results = [];
  for (const [input, options] of calls) results.push(await tool.execute(input, options));
  return results;
}

test('inputs are the same if their data is, in any order of keys', async () => {
  const inputs = [
    { a: 1, b: { c: [1, 2], d: null } },
    { b: { d: null, c: [1, 2] }, a: 1 },
    { a: 1, b: { c: [2, 1], d: null } },
    { a: '1' },
    { a: 1 },
    { a: 1n },
    { a: new Date(1) },
    { a: new Date(1) },
    { a: { $type: 'Date', value: 1 } },
    { a: new Set([1]) },
    { a: new Set([2]) },
  ];
  const runs = await answers(
    cached(counter()),
    inputs.map((input) => [input]),
  );
  assert.deepEqual(runs, [1, 1, 2, 3, 4, 5, 6, 6, 7, 8, 9]);
});

test('the least recently used result goes first, and each goes after ttl', async () => {
  const calls = [1, 2, 1, 3, 1, 2].map((n) => [{ n }]);
  assert.deepEqual(await answers(cached(counter(), { maxSize: 2 }), calls), [1, 2, 1, 3, 1, 4]);
  const brief = cached(counter(), { ttl: 5 });
  await brief.execute({});
  await sleep(20);
  assert.equal(await brief.execute({}), 2);
});

test('errors are not kept, whether thrown or returned', async () => {
  const outcomes = [() => ({ error: 'busy' }), () => Promise.reject(new Error('down')), () => 7];
  const tool = cached(spy((_input, _options, run) => outcomes[run - 1]()));
  assert.deepEqual(await tool.execute({}), { error: 'busy' });
  await assert.rejects(tool.execute({}), /down/);
  assert.deepEqual(await answers(tool, [[{}], [{}]]), [7, 7]);
});

test('callers get exact copies that they cannot alter for each other', async () => {
  const make = () => ({
    list: [1, undefined, Number.NaN],
    absent: undefined,
    error: null,
    rich: [
      new Date(5),
      2n ** 70n,
      new Map([['k', new Set([1])]]),
      Buffer.from('é'),
      Uint8Array.of(1),
    ],
    lookalike: { $type: 'Date', value: new Date(0) },
    parsed: JSON.parse('{"__proto__":{"a":1}}'),
  });
  const own = spy(make);
  const tool = cached(own);
  const together = await Promise.all([tool.execute({}), tool.execute({})]);
  for (const result of [...together, await tool.execute({})]) {
    assert.deepEqual(result, make());
    result.list.push('mine');
  }
  assert.deepEqual(await tool.execute({}), make());
  assert.equal(own.calls.length, 1);
});

test('a result that cannot be copied is neither kept nor shared', async () => {
  class Money {}
  const tool = cached(spy(() => ({ price: new Money() })));
  const results = [
    ...(await Promise.all([tool.execute({}), tool.execute({})])),
    await tool.execute({}),
  ];
  assert.ok(results.every(({ price }) => price instanceof Money));
  assert.equal(new Set(results.map(({ price }) => price)).size, 3);
});

test("one caller's abort leaves the shared run to the others", async () => {
  const held = gate();
  const own = spy(() => held.opened);
  const tool = cached(own);
  const { options, abort, isReason } = abortable();
  const [first, second] = [tool.execute({}, options), tool.execute({})];
  abort();
  await assert.rejects(first, isReason);
  assert.equal(own.calls[0].options.abortSignal.aborted, false);
  held.open(7);
  assert.deepEqual([await second, await tool.execute({}), own.calls.length], [7, 7, 1]);
});

test('when every caller has left, the run is aborted and what it gives is dropped', async () => {
  const held = gate();
  const own = spy((_input, _options, run) => (run === 1 ? held.opened : 'whole'));
  const tool = cached(own);
  const { options, abort, isReason } = abortable();
  const calls = [tool.execute({}, options), tool.execute({}, options)];
  abort();
  await Promise.all(calls.map((call) => assert.rejects(call, isReason)));
  assert.ok(isReason(own.calls[0].options.abortSignal.reason));
  held.open('partial');
  await sleep(1);
  assert.equal(await tool.execute({}), 'whole');
});

test('a stream that its first caller drops goes on for another, and else is closed', async () => {
  for (const hasCompany of [true, false]) {
    const [held, closed] = [gate(), gate()];
    let reached = 0;
    async function* execute() {
      try {
        yield ++reached;
        await held.opened;
        while (reached < 5) yield ++reached;
      } finally {
        closed.open();
      }
    }
    const tool = cached({ execute });
    const first = tool.execute({});
    assert.equal((await first.next()).value, 1);
    const second = hasCompany && collect(tool.execute({}));
    await first.return();
    held.open();
    await closed.opened;
    assert.deepEqual([reached, await second], hasCompany ? [5, [5]] : [2, false]);
  }
});

test("a user's tool is cached per context, compared by its data", async () => {
  class Session {
    user = 'a';
  }
  const [db, secret, session] = [() => {}, Symbol('user'), new Session()];
  const loop = { user: 'a' };
  loop.self = loop;
  const contexts = [
    { user: 'a', db },
    { db, user: 'a' },
    { user: 'b', db },
    { user: 'a', db: () => {} },
    { [secret]: 'a' },
    { [secret]: 'b' },
    loop,
    loop,
    session,
    session,
    undefined,
  ];
  for (const name of ['context', 'experimental_context']) {
    const tool = cached(counter());
    const calls = contexts.map((context) => [{}, { [name]: context }]);
    assert.deepEqual(await answers(tool, calls), [1, 1, 2, 3, 4, 5, 6, 6, 7, 7, 8]);
    session.user += 'x';
    assert.equal(await tool.execute({}, { [name]: session }), 9);
  }
});

test("a user's tool is cached per sandbox", async () => {
  const [first, second] = [{ run() {} }, { run() {} }];
  const calls = [first, first, second].map((sandbox) => [{}, { experimental_sandbox: sandbox }]);
  assert.deepEqual(await answers(cached(counter()), calls), [1, 1, 2]);
});

test('key stands in for the context, and the input still counts', async () => {
  const tool = cached(counter(), { key: (_, { context }) => context.team });
  const call = (n, team, user) => [{ n }, { context: { team, user } }];
  const calls = [
    call(1, 'red', 'a'),
    call(1, 'red', 'b'),
    call(1, 'blue', 'a'),
    call(2, 'red', 'a'),
  ];
  assert.deepEqual(await answers(tool, calls), [1, 1, 2, 3]);
});

test('a built-in tool is cached across contexts, unless code of the user is inside', async () => {
  const root = scratch();
  const list = listFiles({ root });
  const [admin, guest] = [{ context: 'admin' }, { context: 'guest' }];

  const shared = cached(neverThrow(list));
  await shared.execute({}, admin);
  writeFileSync(join(root, 'new.txt'), '');
  assert.deepEqual((await shared.execute({}, guest)).files, []);

  const checked = cached(guarded(list, { onBeforeCall: (_, { context }) => context === 'admin' }));
  await checked.execute({}, admin);
  await failsWith('denied', checked.execute({}, guest));

  const replaced = cached({ ...list, execute: async (_, { context }) => context });
  assert.deepEqual(
    await answers(replaced, [
      [{}, admin],
      [{}, guest],
    ]),
    ['admin', 'guest'],
  );
});

test('a built-in tool that writes or holds state is refused, however it is wrapped', async () => {
  const composed = composeTool({ tools: [spy(), writeFile], combine: () => 0 });
  for (const tool of [writeFile, readFile, scratchpad, neverThrow(scratchpad), { ...composed }]) {
    await failsWith('invalid_config', () => cached(tool), /writes or holds state/);
  }
});

test("a toolkit's tool over the user's driver is cached per context", async () => {
  const { tools } = sqlToolkit({
    execute: (_query, { context }) => [{ tenant: context }],
    listTables: () => [],
    describeTable: () => [],
  });
  const calls = ['a', 'b'].map((context) => [{ query: 'SELECT tenant FROM t' }, { context }]);
  const results = await answers(cached(tools.sql_query), calls);
  assert.deepEqual(
    results.map(({ rows }) => rows[0].tenant),
    ['a', 'b'],
  );
});

function sharedStore() {
  const entries = new Map();
  return {
    get: (id) => entries.get(id),
    set: (id, text) => void entries.set(id, text),
    take: () => 0,
  };
}

test('built-in tools share a store only with those of the same options and folder', async () => {
  const store = sharedStore();
  const roots = [scratch({ alice: '' }), scratch({ bob: '' })];
  const first = async (tool) =>
    (await cached(tool, { store }).execute({ path: '.' })).files[0].name;
  const composed = (root) => composeTool({ tools: [listFiles({ root })], combine: (list) => list });
  const start = process.cwd();
  const inFolder = (options) => (root) => {
    process.chdir(root);
    return listFiles(options);
  };
  try {
    for (const make of [
      (root) => listFiles({ root }),
      composed,
      inFolder(),
      inFolder({ root: '.' }),
    ]) {
      assert.deepEqual(
        [await first(make(roots[0])), await first(make(roots[1]))],
        ['alice', 'bob'],
      );
    }
  } finally {
    process.chdir(start);
  }
  writeFileSync(join(roots[0], 'aaa'), '');
  assert.equal(await first(listFiles({ root: roots[0] })), 'alice');
});

test('a store may answer a miss with null', async () => {
  const store = { get: () => null, set() {}, take() {} };
  assert.equal(await cached(counter(), { store, key: () => 'all' }).execute({ n: 1 }), 1);
});

test('unnamed tools in one store are told apart, or refused', async () => {
  const options = { store: sharedStore(), key: () => 'all' };
  const ask = (answer, own) => cached({ ...spy(() => answer), ...own }, options).execute({ n: 1 });
  assert.equal(await ask(1), 1);
  assert.equal(await ask(2), 1);
  assert.equal(await ask(3, { description: 'Other.' }), 3);
  assert.equal(await ask(4, { inputSchema: listFiles.inputSchema }), 4);
  await failsWith('invalid_config', () => ask(5, { description: undefined }), /`name`/);
});

test('a reused context counts with the objects that it holds', async () => {
  class Holder {
    self = this;
    user = { id: 'alice' };
  }
  const context = Object.assign(new Holder(), { inner: new Holder() });
  const tool = cached(counter());
  const ask = () => tool.execute({}, { context });
  assert.deepEqual([await ask(), await ask()], [1, 1]);
  context.user = { id: 'bob' };
  assert.equal(await ask(), 2);
  context.inner.user.id = 'bob';
  assert.equal(await ask(), 3);
});

test('a reused context counts with all that it holds, however deep or hidden', async () => {
  class Link {
    constructor(next) {
      this.next = next;
    }
  }
  class Registry extends Map {}
  const secret = Symbol('user');
  const field = (object, name) => [object, (user) => Reflect.set(object, name, user)];
  const entry = (object) => [object, (user) => object.set('user', user)];
  for (const [holder, signIn] of [
    field(new Link(), 'user'),
    field(new Link(), secret),
    field(Object.defineProperty({}, 'user', { writable: true }), 'user'),
    entry(new Registry()),
    entry(new Headers()),
    entry(new URLSearchParams()),
  ]) {
    // The longer chain is past what can be compared, so nothing is shared.
    for (const [length, expected] of [
      [10, [1, 1, 2]],
      [5000, [1, 2, 3]],
    ]) {
      const context = Array.from({ length }).reduce((next) => new Link(next), holder);
      const tool = cached(counter());
      const runs = [];
      for (const user of ['alice', 'alice', 'bob']) {
        signIn(user);
        runs.push(await tool.execute({}, { context }));
      }
      assert.deepEqual(runs, expected);
    }
  }
});
