// Files that are a round trip away.

import { setTimeout as sleep } from 'node:timers/promises';
import { fileToolkit } from 'toolbox-native';

/** Holds one file. With a delay of `Infinity`, it never answers. */
export function slowRemote(delay, options = {}) {
  const answer = (value) => () =>
    delay === Infinity ? new Promise(() => {}) : sleep(delay, value);
  const fs = { readFile: answer('x'), writeFile: answer(), readdir: answer(['byte']) };
  const { tools } = fileToolkit({ fs, ...options });
  return { read: async () => (await tools.file_read.execute({ path: 'byte' })).content };
}
