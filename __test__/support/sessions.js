// The places that the same tools must work in: the disk, and sessions of several kinds.

import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { codingToolkit, dockerSession } from 'toolbox-native';
import { needs, POSIX, peers, scratch } from './index.js';

const dockerSocket = process.env.TOOLBOX_DOCKER_SOCKET;
const justBashPeer = peers('sessions');

export const LINUX = { skip: process.platform !== 'linux' && 'needs Linux', timeout: 120_000 };

/** A session on this machine's own shell and programs, in `cwd`. It passes on only `PATH`. */
export function shellSession(cwd) {
  const own = { PATH: process.env.PATH, HOME: scratch(), TMPDIR: scratch() };
  const start = async ({ command, env, abortSignal, stdin }) => {
    const stdio = [stdin ? 'pipe' : 'ignore', 'pipe', 'pipe'];
    const child = spawn('sh', ['-c', command], {
      cwd,
      env: { ...own, ...env },
      stdio,
      detached: true,
    });
    const exit = new Promise((done) => child.on('exit', (code) => done({ exitCode: code ?? 143 })));
    const kill = async () => {
      try {
        process.kill(-child.pid, 'SIGKILL');
      } catch {}
    };
    abortSignal?.addEventListener('abort', kill);
    exit.then(() => abortSignal?.removeEventListener('abort', kill));
    child.stdin?.on('error', () => {});
    return {
      stdout: Readable.toWeb(child.stdout),
      stderr: Readable.toWeb(child.stderr),
      ...(stdin && { stdin: Writable.toWeb(child.stdin) }),
      wait: () => exit,
      kill,
    };
  };
  return {
    temporaryFolder: own.TMPDIR,
    spawn: start,
    async run(options) {
      const child = await start(options);
      const [stdout, stderr] = await Promise.all(
        [child.stdout, child.stderr].map((stream) => new Response(stream).text()),
      );
      return { ...(await child.wait()), stdout, stderr };
    },
    readBinaryFile: ({ path }) =>
      readFile(resolve(cwd, path)).catch((error) =>
        error.code === 'ENOENT' ? null : Promise.reject(error),
      ),
    async writeBinaryFile({ path, content }) {
      await mkdir(dirname(resolve(cwd, path)), { recursive: true });
      await writeFile(resolve(cwd, path), content);
    },
  };
}

/** The session with each of its calls noted in `trips`, and made to take `delayMs` more. */
export function observed(session, delayMs = 0) {
  const trips = [];
  const methods = ['run', 'spawn', 'readBinaryFile', 'writeBinaryFile'].filter(
    (name) => session[name],
  );
  const wrap = (method) => async (request) => {
    const trip = { method, request };
    trips.push(trip);
    if (delayMs > 0) await sleep(delayMs);
    trip.result = await session[method](request);
    return trip.result;
  };
  return { trips, ...Object.fromEntries(methods.map((name) => [name, wrap(name)])) };
}

export async function justBash(cwd = '/work') {
  const { createJustBashSandbox } = await justBashPeer.load('@ai-sdk/sandbox-just-bash');
  return (await createJustBashSandbox({ cwd }).createSession()).restricted();
}

export function docker(...args) {
  const command = ['-H', `unix://${dockerSocket}`, ...args];
  return execFileSync('/usr/bin/docker', command, { encoding: 'utf8', stdio: 'pipe' }).trim();
}

const containers = [];

/** Starts a container that has BusyBox's programs and nothing else. Gives its name. */
export function startContainer(...flags) {
  const name = `test-${randomUUID()}`;
  containers.push(name);
  docker(
    'run',
    '-d',
    '--name',
    name,
    '--network=none',
    '--init',
    ...flags,
    'toolbox-busybox',
    'busybox',
    'sleep',
    '900',
  );
  docker('exec', name, 'busybox', '--install', '-s', '/bin');
  return name;
}

export function removeContainers() {
  if (containers.length > 0) docker('rm', '--force', ...containers.splice(0));
}

let sharedContainer;

async function filled(session, files) {
  for (const [path, content] of Object.entries(files)) {
    await session.writeBinaryFile({ path, content: new Uint8Array(Buffer.from(content)) });
  }
  return session;
}

/** `session` also serves the test, to look at and change the files behind the tools' back. */
function workspace(session, options) {
  const bytes = async (path) => {
    const found = await session.readBinaryFile({ path });
    return found && Buffer.from(found);
  };
  return {
    session,
    tools: (more) => codingToolkit({ ...options, ...more }).tools,
    kit: (more) => codingToolkit({ ...options, ...more }),
    bytes,
    text: async (path) => (await bytes(path))?.toString() ?? null,
    async sh(command) {
      const { exitCode, stdout, stderr } = await session.run({ command });
      if (exitCode !== 0) throw new Error(`${command}: ${stderr}`);
      return stdout;
    },
  };
}

const inSession = (session) => workspace(session, { session });

/** `has` names what is not common to all: git, node, jobs that run beside the tools, and input. */
export const PLACES = [
  {
    name: 'the disk',
    has: ['git', 'node', 'jobs', 'input'],
    ...POSIX,
    async open(files) {
      const root = scratch(files);
      return workspace(shellSession(root), { root, sandbox: false });
    },
  },
  {
    name: 'a session with GNU programs',
    has: ['git', 'node', 'jobs', 'input'],
    ...LINUX,
    open: async (files) => inSession(shellSession(scratch(files))),
  },
  {
    name: 'a session that has only run',
    has: ['git'],
    ...LINUX,
    async open(files) {
      const session = shellSession(scratch(files));
      return workspace(session, { session: { run: session.run } });
    },
  },
  {
    name: 'dockerSession',
    has: ['jobs', 'input'],
    ...needs('TOOLBOX_DOCKER_SOCKET'),
    async open(files) {
      sharedContainer ??= startContainer();
      const [container, cwd] = [sharedContainer, `/work/${randomUUID()}`];
      docker('exec', container, 'mkdir', '-p', cwd);
      docker('cp', `${scratch(files)}/.`, `${container}:${cwd}`);
      return inSession(dockerSession({ container, cwd, dockerSocket }));
    },
  },
  {
    name: 'just-bash',
    has: [],
    skip: justBashPeer.skip,
    open: async (files) => inSession(await filled(await justBash(), files)),
  },
];
