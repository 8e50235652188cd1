// What a walk needs of many files in one trip: their ignore rules, which of them may match, and
// their content. Each script is given only files that the walk has admitted.

import { ToolError } from '../binding/error.js';
import type { Files } from './files.js';
import { MAX_INLINE_BYTES, packed, quote, randomName, type Shell, words } from './shell.js';

interface Repository {
  folder: string;
  top: string;
  excludeFiles: string[];
  tracked: string[];
  ignoresCase: boolean;
}

/** The start of a file in UTF-16, as bytes, and as a `grep` that decodes its input sees it. */
const BYTE_ORDER_MARKS = `$(printf '^\\377\\376|^\\376\\377')|^\ufffd\ufffd`;

/** Those of `paths` that hold one of `passages` in some case, or that `grep` cannot judge. */
export async function grep(
  shell: Shell,
  files: Files,
  paths: readonly string[],
  passages: readonly string[],
): Promise<string[] | null> {
  const pattern = passages.map(anyCase).join('|');
  if (pattern.length > MAX_INLINE_BYTES / 2) return null;
  const command = `grep -l -i -E -e ${quote(pattern)}"|${BYTE_ORDER_MARKS}"`;
  const script = (each: Each): string => `report found ''\n${each(command)} 2>&1`;
  const hasOddName = (path: string): boolean => /[\n\ufffd]/.test(path);
  const plain = paths.filter((path) => !hasOddName(path));
  const output = plain.length === 0 ? '' : await over(shell, files, plain, script, 'grep');
  const lines = (shell.parse(output)[0]?.[1] ?? '').split('\n').filter((line) => line !== '');
  const picked = lines.map((line) => {
    const path = line.startsWith('/') ? line : /^grep: (\/.*): [^:]+$/.exec(line)?.[1];
    if (path === undefined) throw new ToolError('io', `The session's grep failed: ${line}`);
    return path;
  });
  return [...picked, ...paths.filter(hasOddName)];
}

/** The content of each file, which is empty where it cannot be read. */
export async function fetch(
  shell: Shell,
  files: Files,
  paths: readonly string[],
): Promise<Buffer[]> {
  return (await fetchAnd(shell, files, paths, ''))[0];
}

/** The ignore files at `paths`, and the repository around each of `folders` with its own. */
export async function rules(
  shell: Shell,
  files: Files,
  paths: readonly string[],
  folders: readonly string[],
): Promise<[object, Buffer]> {
  const [contents, output] = await fetchAnd(shell, files, paths, repositoriesAround(folders));
  const found = paths.map((path, at): [string, Buffer] => [path, contents[at] as Buffer]);
  const repositories: Repository[] = [];
  let path = '';
  for (const [label, text] of shell.parse(output)) {
    const last = repositories.at(-1) as Repository;
    if (label === 'around')
      repositories.push({
        folder: text,
        top: '',
        excludeFiles: [],
        tracked: [],
        ignoresCase: false,
      });
    else if (label === 'top') last.top = text;
    else if (label === 'folds') last.ignoresCase = text === 'true';
    else if (label === 'excludes') last.excludeFiles.push(text);
    else if (label === 'path') path = text;
    else if (label === 'content') found.push([path, Buffer.from(text, 'base64')]);
    else if (label === 'tracked') last.tracked = Buffer.from(text, 'base64').toString().split('\0');
  }
  const [sizes, bytes] = packed(found);
  return [{ files: sizes, repositories }, bytes];
}

function repositoriesAround(folders: readonly string[]): string {
  return `ask_git() { git -C "$top/" -c safe.directory='*' -c core.fsmonitor= "$@" 2>/dev/null; }
send() { [ ! -f "$1" ] || { report path "$1"; report content ''; base64 "$1" 2>/dev/null; }; }
excludes() { case $1 in /*) file=$1 ;; *) file=$top/$1 ;; esac; report excludes "$file"; send "$file"; }
for folder in ${words(folders)}; do
  top=\${folder%/}
  while [ -n "$top" ] && [ ! -e "$top/.git" ]; do top=\${top%/*}; done
  [ -e "$top/.git" ] || continue
  report around "$folder"; report top "\${top:-/}"
  excludes "$(ask_git config --path core.excludesFile || echo "\${XDG_CONFIG_HOME:-\${HOME%/}/.config}/git/ignore")"
  excludes "$(ask_git rev-parse --git-path info/exclude || echo .git/info/exclude)"
  report folds "$(ask_git config --bool core.ignoreCase)"
  above=\${folder%/}
  while [ "$above" != "$top" ]; do above=\${above%/*}; send "$above/.gitignore"; done
  report tracked ''; ask_git ls-files -z --cached --ignored --exclude-standard | base64
done`;
}

/** One program reads all the files, with a file that holds a random boundary after each. */
async function fetchAnd(
  shell: Shell,
  files: Files,
  paths: readonly string[],
  more: string,
): Promise<[Buffer[], string]> {
  if (paths.length === 0) return [[], await shell.output(more, 'base64')];
  const [boundary, boundaryFile] = [randomName(), shell.temporaryPath()];
  const script = (each: Each): string => `printf %s ${boundary} > ${quote(boundaryFile)}
report contents ''
${shell.isSimulated ? each('base64') : `${each('cat')} 2>/dev/null | base64`}
rm -f ${quote(boundaryFile)}
${more}`;
  const list = paths.flatMap((path) => [path, boundaryFile]);
  const output = await over(shell, files, list, script, 'base64 cat');
  const all = Buffer.from(shell.parse(output)[0]?.[1] ?? '', 'base64');
  let start = 0;
  const contents = paths.map(() => {
    const end = all.indexOf(boundary, start);
    if (end < 0) throw new ToolError('unavailable', 'The session did not send all of the files.');
    const content = all.subarray(start, end);
    start = end + boundary.length;
    return content;
  });
  return [contents, output];
}

/** Makes a command of a script run on each of some files. */
type Each = (command: string) => string;

/** A list that is too long for a script takes one more trip. */
async function over(
  shell: Shell,
  files: Files,
  paths: readonly string[],
  script: (each: Each) => string,
  programs: string,
): Promise<string> {
  const inline = words(paths);
  if (Buffer.byteLength(inline) <= MAX_INLINE_BYTES) {
    const body = script((command) => `${command} "$@"`);
    return shell.output(`set -- ${inline}\n${body}`, `${programs} rm`);
  }
  const list = await files.upload(Buffer.from(paths.map((path) => `${path}\0`).join('')));
  const body = script((command) => `xargs -0 ${command} < ${quote(list)}`);
  const output = await shell.output(`${body}\nrm -f ${quote(list)}`, `${programs} rm xargs`);
  files.removed(list);
  return output;
}

/** In Unicode, the long s and the Kelvin sign are cases of `s` and `k`. */
function anyCase(passage: string): string {
  const escaped = passage.replace(/[\\.[()*+?{|^$]/g, '\\$&');
  return escaped.replace(/[sk]/g, (letter) => (letter === 's' ? '(s|\u017f)' : '(k|\u212a)'));
}
