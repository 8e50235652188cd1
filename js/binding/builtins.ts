// The modules of Node that are slow to `import`, which loads all that lies behind their exports.
// On Node 24 that would more than double the time of importing this package.

import type { Hash } from 'node:crypto';

export const { readFileSync } = process.getBuiltinModule('node:fs');
export const { isDeepStrictEqual } = process.getBuiltinModule('node:util');

export function createHash(algorithm: string): Hash {
  return process.getBuiltinModule('node:crypto').createHash(algorithm);
}
