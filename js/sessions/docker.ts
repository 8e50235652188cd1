// A sandbox session in a running container. Each method is one command there.

import { nativeCall } from '../binding/error.js';
import { native } from '../binding/native.js';
import { checkOptions, invalidOptions, isText, type Rule, TEXT } from '../binding/options.js';
import { startInContainer } from './docker-process.js';
import { SESSION_ID } from './identity.js';
import { anchored, quote } from './shell.js';
import type { SessionCommand, SessionPath, SessionProcess, SessionRunResult } from './types.js';

export interface DockerSessionOptions {
  /** The name or id of a running container. It needs `sh` and the usual programs, as BusyBox has. */
  container: string;
  /** The absolute folder that commands and relative paths start in. Default: the container's. */
  cwd?: string;
  /** The daemon's socket or address. Default: as for `containerTool`. */
  dockerSocket?: string | undefined;
}

type Kind = 'file' | 'directory' | 'other';
type Writable = SessionProcess & { readonly stdin: WritableStream<Uint8Array> };

/** All of `ai` 7's sandbox session. */
export interface DockerSession {
  readonly description: string;
  run(options: SessionCommand): Promise<SessionRunResult>;
  spawn(options: SessionCommand & { stdin: true }): Promise<Writable>;
  spawn(options: SessionCommand & { stdin?: boolean }): Promise<SessionProcess>;
  readFile(options: SessionPath): Promise<ReadableStream<Uint8Array> | null>;
  readBinaryFile(options: SessionPath): Promise<Uint8Array | null>;
  readTextFile(
    options: SessionPath & { encoding?: string; startLine?: number; endLine?: number },
  ): Promise<string | null>;
  writeFile(options: SessionPath & { content: ReadableStream<Uint8Array> }): Promise<void>;
  writeBinaryFile(options: SessionPath & { content: Uint8Array }): Promise<void>;
  writeTextFile(options: SessionPath & { content: string; encoding?: string }): Promise<void>;
  stat(options: SessionPath): Promise<{ type: Kind; size: number } | null>;
  listDirectory(options: SessionPath): Promise<{ name: string; type: Kind | 'symlink' }[] | null>;
  deleteFile(options: SessionPath): Promise<boolean>;
}

const OPTIONS: Readonly<Record<string, Rule>> = {
  container: TEXT,
  cwd: ['an absolute path', (value) => isText(value) && value.startsWith('/')],
  dockerSocket: TEXT,
};
/** The exit code by which a script says that nothing is at its path. */
const ABSENT = 66;
const KIND = `if [ -f "$path" ]; then kind=file; elif [ -d "$path" ]; then kind=directory; else kind=other; fi`;

let ownId: string | undefined;

/** A session in a running container, for the option `session` or for `experimental_sandbox`. */
export function dockerSession(options: DockerSessionOptions): DockerSession {
  const [unknown] = Object.keys(checkOptions(options, OPTIONS));
  if (unknown !== undefined) throw invalidOptions(`\`${unknown}\` is not an option`);
  const { container: name, cwd, dockerSocket } = options;
  if (name === undefined) throw invalidOptions('`container` is required');
  const container = nativeCall(() => new native.NativeContainer(name, dockerSocket));
  const spawn = (command: SessionCommand & { stdin?: boolean }): Promise<SessionProcess> =>
    startInContainer(container, command, cwd);

  async function collect(
    command: SessionCommand,
    input?: Uint8Array,
  ): Promise<[number, Buffer, Buffer]> {
    const process = await spawn({ ...command, stdin: input !== undefined });
    // A command that fails does not read its input, and its own message says more.
    if (input)
      process.stdin
        ?.getWriter()
        .write(input)
        .catch(() => undefined);
    const all = [process.wait(), bytesOf(process.stdout), bytesOf(process.stderr)] as const;
    const [{ exitCode }, stdout, stderr] = await Promise.all(all);
    return [exitCode, stdout, stderr];
  }

  /** Runs a script about `$path`. Gives its output, or null if nothing is there. */
  async function about(
    { path, abortSignal }: SessionPath,
    script: string,
    input?: Uint8Array,
  ): Promise<Buffer | null> {
    const command = `path=${quote(anchored(path))}\n${script}`;
    const [exitCode, stdout, stderr] = await collect(
      { command, ...(abortSignal && { abortSignal }) },
      input,
    );
    if (exitCode === 0 || exitCode === ABSENT) return exitCode === 0 ? stdout : null;
    throw new Error(stderr.toString().trim() || `Cannot use ${path}: exit code ${exitCode}.`);
  }

  const ifThere = (script: string): string => `[ -e "$path" ] || exit ${ABSENT}\n${script}`;
  const read = (file: SessionPath): Promise<Buffer | null> => about(file, ifThere('cat "$path"'));
  // By count, because a Windows pipe cannot close in one direction.
  const write = async (file: SessionPath, content: Uint8Array): Promise<void> =>
    void (await about(
      file,
      `mkdir -p "\${path%/*}/" && head -c ${content.length} > "$path"`,
      content,
    ));

  const session: DockerSession = {
    description: `A Docker container with a POSIX shell.${cwd ? ` Working directory: ${cwd}` : ''}`,
    spawn: spawn as DockerSession['spawn'],
    async run(command) {
      const [exitCode, stdout, stderr] = await collect(command);
      return { exitCode, stdout: stdout.toString(), stderr: stderr.toString() };
    },
    readBinaryFile: read,
    readFile: (file) => read(file).then((bytes) => bytes && new Blob([bytes]).stream()),
    async readTextFile({ encoding = 'utf-8', startLine = 1, endLine, ...file }) {
      const text = (await read(file))?.toString(encoding as BufferEncoding);
      return (
        text
          ?.split('\n')
          .slice(startLine - 1, endLine)
          .join('\n') ?? null
      );
    },
    writeBinaryFile: (file) => write(file, file.content),
    writeFile: async (file) => write(file, await bytesOf(file.content)),
    writeTextFile: (file) =>
      write(file, Buffer.from(file.content, file.encoding as BufferEncoding)),
    async stat(file) {
      const output = await about(file, ifThere(`${KIND}; stat -L -c "$kind %s" "$path"`));
      const [type, size] = output?.toString().split(' ') ?? [];
      return output && { type: type as Kind, size: Number(size) };
    },
    async listDirectory(folder) {
      const script = `cd "$path" || exit
for path in ./* ./.[!.]* ./..?*; do
  if [ -L "$path" ]; then kind=symlink; elif [ -e "$path" ]; then ${KIND}; else continue; fi
  printf '%s\\000' "$kind$path"
done`;
      const entries = (await about(folder, ifThere(script)))?.toString().split('\0').slice(0, -1);
      const parts = entries?.map((entry) => entry.split('./'));
      return parts?.map(([type, name = '']) => ({ name, type: type as Kind })) ?? null;
    },
    deleteFile: async (file) =>
      (await about(file, `[ -e "$path" ] || [ -L "$path" ] || exit ${ABSENT}; rm -f "$path"`)) !==
      null,
  };
  return Object.assign(session, {
    [SESSION_ID]: encodeURIComponent(JSON.stringify([processId(), dockerSocket, name, cwd])),
  });
}

/** Another server may have a container of the same name, and share a store with this one. */
function processId(): string {
  ownId ??= crypto.randomUUID();
  return ownId;
}

async function bytesOf(stream: ReadableStream<Uint8Array>): Promise<Buffer> {
  return Buffer.from(await new Response(stream).arrayBuffer());
}
