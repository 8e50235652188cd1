// The scripts around a program in a session.

import { isUtf8 } from 'node:buffer';
import { ToolError } from '../binding/error.js';
import type { Files } from './files.js';
import { MAX_INLINE_BYTES, quote, type Shell, words } from './shell.js';

export interface Launch {
  /** `null` for the session's usual shell. */
  program: string | null;
  args: string[];
  cwd: string;
  env: Record<string, string>;
  keepsInput: boolean;
}

/** What the last frame of a command's output says. */
export interface Ending {
  /** `missing` if there is no such program. */
  status: string;
  /** Of the processes that it left: `ended`, `none`, or `unknown` if the script cannot tell. */
  leftovers: string;
  fingerprint: string;
}

/** The text of the last frame on the error stream. */
export const END_OF_ERRORS = 'end';
const MAX_CAPTURED_BYTES = 32 << 20;
/** In just-bash, `/dev/null` is a file that keeps what our script has sent there. */
const EMPTY_NULL = ': > /dev/null;';

/** The others in the script's process group, where it leads one: a service's own may be among them. */
const MEMBERS = `toolbox_members() {
  toolbox_found=
  read -r toolbox_stat < /proc/self/stat || return
  toolbox_own=\${toolbox_stat%% *}; set -- \${toolbox_stat##*) }
  [ "$3" = "$toolbox_own" ] || return
  for toolbox_file in /proc/[0-9]*/stat; do
    read -r toolbox_stat < "$toolbox_file" || continue
    set -- \${toolbox_stat##*) }
    [ "$3" != "$toolbox_own" ] || [ "$1" = Z ] || toolbox_found="$toolbox_found \${toolbox_stat%% *} "
  done
} 2>/dev/null
toolbox_members; toolbox_before=$toolbox_found`;
const END_LEFTOVERS = `if toolbox_members; then
  leftovers=none
  for pid in $toolbox_found; do
    case $toolbox_before in *" $pid "*) ;; *) kill -KILL $pid 2>/dev/null && leftovers=ended ;; esac
  done
fi`;

/**
 * For a model's command, whose streams get the frames of `./frames.ts`. The last one holds the
 * output of the script `fingerprint`. No variable of `env` is touched before the command ends.
 */
export async function commandScript(
  shell: Shell,
  files: Files,
  launch: Launch,
  stdin: Buffer,
  { name, fingerprint }: { name: string; fingerprint: string },
): Promise<string> {
  // A listing of processes shows only this spelling of the mark.
  const mark = `\\036${name}`;
  const script = `cd ${quote(launch.cwd)} || exit
${shell.isSimulated ? '' : MEMBERS}
printf '${mark}${mark}'; printf '${mark}${mark}' >&2
${await running(shell, files, launch, stdin, '')}
leftovers=unknown
${shell.isSimulated ? '' : END_LEFTOVERS}
changes=$(${fingerprint})
printf '${mark}${END_OF_ERRORS}${mark}' >&2
printf '${mark}%s %s %s${mark}' "$status" "$leftovers" "$changes"
[ $status != missing ] || status=127
exit $status`;
  if (Buffer.byteLength(script) <= MAX_INLINE_BYTES) return script;
  return `. ${quote(await files.upload(Buffer.from(script)))}`;
}

export function readEnding(frame: string): Ending {
  const [, status = '', leftovers = '', fingerprint = ''] = /^(\w+) (\w+) (.*)$/s.exec(frame) ?? [];
  return { status, leftovers, fingerprint };
}

/** Runs a program whose output is parsed, and so must come exactly and whole, or not at all. */
export async function capture(
  shell: Shell,
  files: Files,
  launch: Launch,
  stdin: Buffer,
): Promise<[code: number, stdout: Buffer, stderr: Buffer]> {
  const [stdout, stderr] = [quote(shell.temporaryPath()), quote(shell.temporaryPath())];
  const tooLarge = `The output of ${launch.program} is over 32 MiB, too much to fetch from a session. Ask for less.`;
  const report = await shell.report(
    `cd ${quote(launch.cwd)} || fail not_found 'The folder is gone.'
export ${words(Object.entries(launch.env).map((variable) => variable.join('=')))}
: > ${stdout}; : > ${stderr}
${await running(shell, files, launch, stdin, `> ${stdout} 2> ${stderr}`)}
[ "$(stat -c %s ${stdout})" -le ${MAX_CAPTURED_BYTES} ] || { rm -f ${stdout} ${stderr}; fail too_large ${quote(tooLarge)}; }
report status $status
for file in ${stdout} ${stderr}; do report content ''; base64 "$file"; rm -f "$file"; done`,
    'base64 rm stat',
  );
  const [status, output = '', errors = ''] = report.map(([, text]) => text);
  if (status === 'missing') throw notFound(launch);
  return [Number(status), Buffer.from(output, 'base64'), Buffer.from(errors, 'base64')];
}

export function notFound({ program }: Launch): ToolError {
  const advice = 'Check its spelling, and that it is installed there and on the PATH';
  return new ToolError(
    'not_found',
    `The program ${program ?? 'sh'} was not found in the session. ${advice}.`,
  );
}

/** Lines that run the program and set `$status`. */
async function running(
  shell: Shell,
  files: Files,
  { program, args }: Launch,
  stdin: Buffer,
  redirections: string,
): Promise<string> {
  const [writeInput, input] = await inputOf(shell, files, stdin);
  const usual = 'command -v bash >/dev/null && toolbox_program=bash || toolbox_program=sh';
  const test = program?.includes('/')
    ? '[ -e "$toolbox_program" ]'
    : 'command -v "$toolbox_program" >/dev/null';
  return `${program === null ? usual : `toolbox_program=${quote(program)}`}
${writeInput}
if ${test}; then
  ( ${shell.isSimulated ? EMPTY_NULL : 'exec'} "$toolbox_program" ${words(args)} ${input && `< ${input}`} ${redirections} )
  status=$?
else status=missing; fi
${input && `rm -f ${input}`}`;
}

/** A line that writes the program's input to a file, unless that is uploaded, and the file. */
async function inputOf(shell: Shell, files: Files, stdin: Buffer): Promise<[string, string]> {
  if (stdin.length === 0) return ['', ''];
  if (stdin.length <= MAX_INLINE_BYTES / 4 && isUtf8(stdin) && !stdin.includes(0)) {
    const file = quote(shell.temporaryPath());
    return [`printf %s ${quote(stdin.toString())} > ${file}`, file];
  }
  return ['', quote(await files.upload(stdin))];
}
