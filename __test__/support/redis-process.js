// One of several servers that share a Redis. It makes 40 calls at once when its input ends.

import { once } from 'node:events';
import { cached, rateLimited, redisStore } from 'toolbox-native';
import { spy } from './own-tools.js';
import { CLIENTS } from './redis.js';

const [kind, namespace] = process.argv.slice(2);
const { client, send, close } = await CLIENTS[kind](process.env.REDIS_URL);
const store = redisStore(client, { namespace, timeoutMs: 30_000 });
await send('PING');
const answer = await cached(
  spy(() => ({ from: kind, at: new Date(5) })),
  { store, key: () => 'all' },
).execute({ n: 1 });
console.log(JSON.stringify({ from: answer.from, at: answer.at.getTime() }));

await once(process.stdin.resume(), 'end');
const limited = rateLimited(spy(), { maxCalls: 50, windowMs: 3_600_000, store });
const calls = Array.from({ length: 40 }, (_, n) =>
  limited.execute({ n }).then(
    () => 'ran',
    (error) => error.code,
  ),
);
console.log(JSON.stringify(await Promise.all(calls)));
close();
