import { peers } from './index.js';

export const REDIS_PEERS = peers('redis');

/** Each client with its default settings, which queue commands while Redis is down. */
export const CLIENTS = {
  async redis(url) {
    const client = (await REDIS_PEERS.load('redis')).createClient({ url });
    client.on('error', () => {});
    client.connect().catch(() => {});
    return { client, send: (...words) => client.sendCommand(words), close: () => client.destroy() };
  },
  async ioredis(url) {
    const client = new (await REDIS_PEERS.load('ioredis')).Redis(url);
    client.on('error', () => {});
    return { client, send: (...words) => client.call(...words), close: () => client.disconnect() };
  },
};
