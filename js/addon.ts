import { createRequire } from 'node:module';

const require: NodeJS.Require = createRequire(import.meta.url);

export function loadAddon(): unknown {
  return require('./toolbox-native.node');
}
