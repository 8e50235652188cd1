export { type CachedOptions, cached } from './cached.js';
export { type ComposeOptions, composeTool } from './compose.js';
export { type GuardedOptions, guarded } from './guarded.js';
export { type LoggedOptions, logged } from './logged.js';
export { neverThrow, type ToolFailure } from './never-throw.js';
export { type RateLimitedOptions, rateLimited } from './rate-limited.js';
export { type RedisClient, type RedisStoreOptions, redisStore } from './redis-store.js';
export type { Store } from './store.js';
export type { AnyTool, InputOf, ResultOf, Wrapped } from './types.js';
