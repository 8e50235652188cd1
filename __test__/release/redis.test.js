// Opens what release 0.1.0 stored. The file restores the keys that its wrappers wrote for these
// same tools and calls. The story is a marker, so that a result from the store differs from a new one.

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { jsonSchema } from 'ai';
import { cached, rateLimited, redisStore, userStoryFormatter } from 'toolbox-native';
import { failsWith, needs } from '../support/index.js';
import { CLIENTS, REDIS_PEERS } from '../support/redis.js';

const COMMANDS = readFileSync(new URL('redis-0.1.0.json', import.meta.url), 'utf8');
/** A window in which the stored calls still count. */
const CENTURY = 100 * 365 * 86_400_000;

const skip = needs('REDIS_URL').skip || REDIS_PEERS.skip;
const key = () => 'user-1';
const tool = {
  inputSchema: jsonSchema({ type: 'object', properties: { a: { type: 'string' } } }),
  execute: async () => 'new',
};

for (const [kind, connect] of Object.entries(CLIENTS)) {
  test(`the caches and limits of 0.1.0 open, with ${kind}`, { skip }, async () => {
    const { client, send, close } = await connect(process.env.REDIS_URL);
    const namespace = randomUUID();
    const store = redisStore(client, { namespace, timeoutMs: 30_000 });
    try {
      for (const words of JSON.parse(COMMANDS.replaceAll('NAMESPACE', namespace))) {
        await send(...words);
      }

      const named = cached({ ...tool, name: 'lookup' }, { store, key });
      assert.deepEqual(await named.execute({ z: 1, a: 'x' }), {
        text: 'é',
        at: new Date(5),
        id: 7n,
        none: undefined,
        url: new URL('https://a.test/'),
        bytes: Buffer.from('ab'),
        raw: new Uint8Array([1]),
        tags: new Set(['a']),
        prices: new Map([['a', Infinity]]),
        odd: { $type: 'mine' },
      });
      const described = cached({ ...tool, description: 'Looks up.' }, { store, key });
      assert.equal(await described.execute({ a: 'x' }), 'described');
      const builtIn = cached(userStoryFormatter({ maxOutputBytes: 9000 }), { store });
      assert.equal((await builtIn.execute({ feature: 'export data' })).userStory, 'From the store');

      // Two calls are stored, which leaves one.
      const limited = rateLimited(tool, { store, key, maxCalls: 3, windowMs: CENTURY });
      assert.equal(await limited.execute({}), 'new');
      await failsWith('rate_limited', limited.execute({}));
    } finally {
      close();
    }
  });
}
