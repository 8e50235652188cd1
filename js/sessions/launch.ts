// The script around a program in a session.
//
// It prints a trailer with the exit code. So the program's end is known even while something that
// it left in the background holds the output open.

import { isUtf8 } from 'node:buffer';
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

/** In just-bash, `/dev/null` is a file that keeps what our script has sent there. */
const EMPTY_NULL = ': > /dev/null;';
const USUAL_SHELL = 'command -v bash >/dev/null && program=bash || program=sh';

/** `mark` goes around the trailer, which also has the output of the script `fingerprint`. */
export async function launchScript(
  shell: Shell,
  files: Files,
  { program, args, cwd, env }: Launch,
  stdin: Buffer,
  { mark, fingerprint = ':' }: { mark: string; fingerprint: string | undefined },
): Promise<string> {
  const [writeInput, inputFile] = await inputOf(shell, files, stdin);
  // Git would change the user's own index in a session that ignores `env`.
  const index = env.GIT_INDEX_FILE && `export GIT_INDEX_FILE=${quote(env.GIT_INDEX_FILE)}`;
  return `cd ${quote(cwd)} || exit
${index ?? ''}
${program === null ? USUAL_SHELL : `program=${quote(program)}`}
${writeInput}
if case $program in */*) [ -e "$program" ] ;; *) command -v "$program" >/dev/null ;; esac; then
  ( ${shell.isSimulated ? EMPTY_NULL : 'exec'} "$program" ${words(args)} ${inputFile && `< ${inputFile}`} )
  status=$?
else status=missing; fi
${inputFile && `rm -f ${inputFile}`}
changes=$(${fingerprint})
printf '${mark}%s %s${mark}' "$status" "$changes"
[ $status != missing ] || status=127
exit $status`;
}

export function readTrailer(text = ''): {
  status: number | 'missing' | undefined;
  fingerprint: string | undefined;
} {
  const [, status, fingerprint] = /^(\d+|missing) (.*)$/s.exec(text) ?? [];
  return {
    status: status === undefined || status === 'missing' ? status : Number(status),
    fingerprint,
  };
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
