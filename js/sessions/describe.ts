// Describes a session's files, in the records that `crates/workspace/src/fs/session/known.rs` reads.

import { ToolError } from '../binding/error.js';
import { anchored, MAX_INLINE_BYTES, quote, type Shell, words } from './shell.js';

const DESCRIBING = 'find readlink stat';
/** just-bash refuses over 10 MiB of output, and base64 takes a third more room. */
const MAX_SIMULATED_BATCH_BYTES = 6 << 20;
const MAX_BATCH_BYTES = 32 << 20;

/** They hold no project's files, and reading them can take for ever. */
export const KERNEL_FOLDERS: readonly string[] = ['/dev', '/proc', '/sys'];

const STAT_FORMAT = '%A %a %s %y|%n';
const FIND_FORMAT = '%M %m %s %T@|%p\\n';
const SIMULATED_LINK = 'l 777 0 0';

interface Listing {
  folders: string[];
  depth: number | null;
  skipped: string[];
  skipsIgnored: boolean;
  also: string[];
}

/**
 * Finds the root, and describes the way to the `expected` paths. `more` is a script to run in the
 * same trip. Gives the facts of the root, and the records.
 */
export async function open(
  shell: Shell,
  root: string,
  expected: readonly string[],
  more: string,
): Promise<[object, string]> {
  const unusable = `The tool's root, ${root}, is no folder that the session can enter.`;
  const output = await shell.output(
    `cd ${quote(anchored(root))} 2>/dev/null || fail invalid_config ${quote(unusable)}
root=$(pwd -P); base=\${root%/}
for temporary in "\${TMPDIR:-/tmp}" /dev/shm "$root"; do
  [ -d "$temporary" ] || mkdir "$temporary" 2>/dev/null
  [ -w "$temporary" ] && break
done
time=$(stat -c %Y / 2>/dev/null) || fail lacks 'stat -c'
[ "$time" = %Y ] && simulated=1 || simulated=
report root "$root"; report home "$HOME"; report temporary "$temporary"; report simulated "$simulated"
${lookFunction(shell)}
look "$root" ${[...new Set(expected.flatMap(stepsTo))].join(' ')}
${more}`,
    more ? `${DESCRIBING} base64` : DESCRIBING,
  );
  const facts = Object.fromEntries(shell.parse(output));
  shell.root = facts.root ?? '';
  shell.temporaryFolder = facts.temporary ?? '';
  shell.isSimulated = facts.simulated === '1';
  const maxBatchBytes = shell.isSimulated ? MAX_SIMULATED_BATCH_BYTES : MAX_BATCH_BYTES;
  return [{ root: shell.root, home: facts.home || '/', tag: shell.tag, maxBatchBytes }, output];
}

export async function inspect(shell: Shell, paths: readonly string[]): Promise<string> {
  let output = '';
  for (const part of inParts([...new Set(paths.flatMap(stepsTo))])) {
    output += await shell.output(`${prelude(shell)}\nlook ${part.join(' ')}`, DESCRIBING);
  }
  return output;
}

export async function list(shell: Shell, listing: Listing): Promise<string> {
  const { folders, depth, skipped, skipsIgnored, also } = listing;
  const { tag } = shell;
  // No name is a slash, so `! -name /` stands for "true".
  const find = `find "$folder" -mindepth 1${depth ? ` -maxdepth ${depth}` : ''} \\( \\( "$@" \\) ! -path "$folder" -prune -o ! -name / \\)`;
  const real = `${find} -exec stat -c '${tag}${STAT_FORMAT}' {} +`;
  const simulated = `${find} ! -type f ! -type d -printf '${tag}${SIMULATED_LINK}|%p\\n'
${find} \\( -type f -o -type d \\) -exec find {} -maxdepth 0 -printf '${tag}${FIND_FORMAT}' +`;
  const all = shell.isSimulated ? simulated : `{ said=$said$(${real} 2>&1 >&3)"\n"; } 3>&1`;
  const ignoreFile = quote(`${shell.root}/.gitignore`);
  const skipIgnored = `if [ -f ${ignoreFile} ] && [ ! -L ${ignoreFile} ]; then
  names=$(sed -n 's,^/\\{0,1\\}\\([A-Za-z0-9_.-]\\{1,\\}\\)/\\{0,1\\}[[:space:]]*$,\\1,p' ${ignoreFile} 2>/dev/null)
fi`;
  let output = '';
  for (const part of inParts(folders.map(quote))) {
    output += await shell.output(
      `${prelude(shell)}
names=; said=
${skipsIgnored ? skipIgnored : ''}
set -- ${KERNEL_FOLDERS.map((folder) => `-path ${folder}`).join(' -o ')}
for name in ${words(skipped)} $names; do report skipped "$name"; set -- "$@" -o -name "$name"; done
for folder in ${part.join(' ')}; do
${all}
done
report said "$said"
look ${words(also)}`,
      DESCRIBING,
    );
  }
  const closed = [...(folders.includes('/') ? KERNEL_FOLDERS : []), ...unreadable(shell, output)];
  return output + closed.map((folder) => `${tag}unreadable|${folder}\n`).join('');
}

/** Those of `paths` that exist. */
export async function existing(shell: Shell, paths: readonly string[]): Promise<string[]> {
  const script = `for path in ${words(paths)}; do [ ! -e "$path" ] || report there "$path"; done`;
  return (await shell.report(script, '')).map(([, path]) => path);
}

/** A folder that `find` complains of must not pass for an empty one. */
function unreadable({ tag }: Shell, output: string): string[] {
  const complaints = output.split(`${tag}said|`).slice(1);
  const said = complaints.map((rest) => rest.split(tag, 1)[0]).join('\n');
  return said.split('\n').flatMap((line) => {
    const [, program, path] = /^(find|stat): (?:[a-z' ]+ )?'?(\/.*?)'?: [^:]+$/.exec(line) ?? [];
    if (line !== '' && path === undefined)
      throw new ToolError('io', `Cannot list the files: ${line}`);
    // A file that has gone is no loss.
    if (path === undefined || /no such file/i.test(line)) return [];
    return program === 'find' ? path : path.slice(0, path.lastIndexOf('/'));
  });
}

function prelude(shell: Shell): string {
  return `simulated=${shell.isSimulated ? 1 : ''}\n${lookFunction(shell)}`;
}

/** `look PATH…` describes each path. For one through a symlink, it also describes where it leads. */
function lookFunction({ tag }: Shell): string {
  return `describe() {
  if [ -n "$simulated" ]; then find "$@" -maxdepth 0 -printf '${tag}${FIND_FORMAT}'
  else stat -c '${tag}${STAT_FORMAT}' "$@"; fi 2>/dev/null
}
look() {
  given=$#; link=//; last=
  for path in "$@"; do
    if [ -L "$path" ]; then
      [ -z "$simulated" ] && set -- "$@" "$path" || report '${SIMULATED_LINK}' "$path"
      report link "$path"; printf '${tag}target|'; readlink "$path"; link=$path
    elif [ -e "$path" ]; then set -- "$@" "$path"
    else report missing "$path"; fi
    case $path/ in "$link"/*) real=$(readlink -f "$path" 2>/dev/null) ;; *) continue ;; esac
    known=$last; last=$real
    while [ -n "$real" ]; do
      case $known/ in "$real"/*) break ;; esac
      [ -L "$real" ] || set -- "$@" "$real"
      real=\${real%/*}
    done
  done
  shift $given
  [ $# = 0 ] || describe "$@"
}`;
}

/** Each path that is passed on the way to `path`, as a word. A relative one starts at `$base`. */
function stepsTo(path: string): string[] {
  const [names, steps]: [string[], string[]] = [[], path.startsWith('/') ? ['/'] : []];
  const start = path.startsWith('/') ? '' : '"$base"';
  for (const name of path.split('/').filter((name) => name !== '' && name !== '.')) {
    if (name !== '..') {
      names.push(name);
      steps.push(start + quote(`/${names.join('/')}`));
    } else if (names.pop() === undefined) break;
  }
  return steps;
}

/** Splits words into as few scripts as can hold them. */
function inParts(all: readonly string[]): string[][] {
  const parts: string[][] = [];
  let room = 0;
  for (const word of all) {
    const size = Buffer.byteLength(word) + 1;
    if (size > room) {
      parts.push([]);
      room = MAX_INLINE_BYTES;
    }
    parts.at(-1)?.push(word);
    room -= size;
  }
  return parts;
}
