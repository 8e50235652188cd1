// Files that are a round trip away, behind an `fs` adapter or in a session.

import { setTimeout as sleep } from 'node:timers/promises';
import { codingToolkit, fileToolkit } from 'toolbox-native';
import { scratch } from '../../__test__/support/index.js';
import { observed, shellSession } from '../../__test__/support/sessions.js';

/** Longer than any load runs. */
export const NEVER = 1e9;

/** Each of these holds one file, and answers after `delay` milliseconds. */
export function slowAdapter(delay, options = {}) {
  const answer = (value) => () => sleep(delay, value, { ref: delay !== NEVER });
  const fs = { readFile: answer('x'), writeFile: answer(), readdir: answer(['byte']) };
  const { tools } = fileToolkit({ fs, ...options });
  return { read: async () => (await tools.file_read.execute({ path: 'byte' })).content };
}

export function slowSession(delay, options = {}, open = shellSession) {
  const working = observed(open(scratch({ byte: 'x' })), delay);
  const hang = () => new Promise(() => {});
  const hung = { run: hang, spawn: hang, readBinaryFile: hang, writeBinaryFile: hang };
  const { tools } = codingToolkit({ session: delay === NEVER ? hung : working, ...options });
  return {
    read: async () => (await tools.read_file.execute({ path: 'byte' })).content,
    run: async () => (await tools.run_command.execute({ command: 'cat byte' })).stdout,
  };
}
