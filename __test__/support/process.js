import { spawnSync } from 'node:child_process';
import { readdirSync, readlinkSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSubprocessTool } from 'toolbox-native';
import { scratch } from './index.js';

const trial = await createSubprocessTool({ cwd: scratch(), sandbox: 'auto' }).execute({
  command: 'exit',
});

/** Test options that skip where the system has no sandbox. */
export const SANDBOX = { skip: !trial.sandboxed && 'needs Landlock or sandbox-exec' };

/** Test options that skip unless there is a sandbox, and this command succeeds outside it. */
export function sandboxAnd(program, ...args) {
  const isPresent = spawnSync(program, args).status === 0;
  return { skip: SANDBOX.skip || (!isPresent && `needs ${program}`) };
}

/** Runs `work` with these variables added to the host's environment. */
export async function withEnv(variables, work) {
  const before = Object.keys(variables).map((name) => [name, process.env[name]]);
  Object.assign(process.env, variables);
  try {
    return await work();
  } finally {
    for (const [name, value] of before) {
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
    }
  }
}

/** The process's state letters as `ps` gives them: empty once it is gone, `Z` for a zombie. */
export function stateOf(pid) {
  const { stdout, error } = spawnSync('ps', ['-o', 'stat=', '-p', String(pid)]);
  if (error) throw error;
  return stdout.toString().trim();
}

/** An orphan is a zombie until the system's init reaps it, which is not ours to do. */
export function isRunning(pid) {
  return /^[^Z]/.test(stateOf(pid));
}

/** The shell that shares a nameless list of groups with this host. Linux only. */
export function watchdogOf(host) {
  const inode = (path) => statSync(path, { throwIfNoEntry: false })?.ino;
  const files = readdirSync(`/proc/${host}/fd`).map((number) => `/proc/${host}/fd/${number}`);
  const list = statSync(files.find((file) => readlinkSync(file).startsWith('/memfd:groups'))).ino;
  const shells = spawnSync('pgrep', ['-f', 'toolbox-native watchdog']).stdout.toString();
  return Number(shells.split('\n').find((pid) => inode(`/proc/${pid}/fd/4`) === list));
}

/** Waits until `probe` gives something, and gives that. */
export async function until(probe) {
  for (let tries = 0; tries < 2000; tries++) {
    const value = probe();
    if (value) return value;
    await sleep(10);
  }
  throw new Error(`Never came true: ${probe}`);
}
