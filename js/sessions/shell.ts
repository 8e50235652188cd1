// Runs our own scripts in a session, and reads what they report.
//
// A script keeps to what POSIX shells, BusyBox and just-bash share. It reports in records, each a
// random tag and `label|text`, so that no file name can pass for one. It never uses its error
// stream, which some services mix into the output.
// Every argument of a function is given, as in just-bash it would otherwise see its caller's.

import { ToolError } from '../binding/error.js';
import type { ToolErrorCode } from '../generated.js';
import { clean, lacking, refusal, run } from './methods.js';
import type { Session } from './types.js';

/** Linux takes 128 KiB for a whole script. */
export const MAX_INLINE_BYTES = 60_000;

/** A record's label and text. */
export type Report = [label: string, text: string][];

/** Makes one word of any text. */
export function quote(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

export function words(texts: readonly string[]): string {
  return texts.map(quote).join(' ');
}

/** A relative path starts with `./`, so that neither an option nor `CDPATH` can claim it. */
export function anchored(path: string): string {
  return path.startsWith('/') ? path : `./${path}`;
}

/** Labelled pieces as the addon takes them: each label with its size, and all of the bytes. */
export function packed<Label>(pieces: readonly [Label, Uint8Array][]): [[Label, number][], Buffer] {
  const sizes = pieces.map(([label, bytes]): [Label, number] => [label, bytes.length]);
  return [sizes, Buffer.concat(pieces.map(([, bytes]) => bytes))];
}

export function randomName(): string {
  return `toolbox-${crypto.randomUUID().slice(-12)}`;
}

/** A session, for the scripts of one call and of the job that it leaves. */
export class Shell {
  readonly session: Session;
  readonly tag: string = `${randomName()}:`;
  /** Fires when nobody waits for the scripts that are running any more. */
  signal: AbortSignal;
  /** These three are known once the root is open. */
  root = '';
  temporaryFolder = '';
  /** Whether it is just-bash, whose `stat` and `find` follow symlinks and whose pipes take text. */
  isSimulated = false;

  constructor(session: Session, signal: AbortSignal) {
    this.session = session;
    this.signal = signal;
  }

  temporaryPath(): string {
    return `${this.temporaryFolder.replace(/\/$/, '')}/${randomName()}`;
  }

  /**
   * Gives the output of `script`, which needs `programs`. It can call `report LABEL TEXT`,
   * `fail CODE MESSAGE`, and `must COMMAND…`, which fails with what the command says.
   */
  async output(script: string, programs: string): Promise<string> {
    const { tag } = this;
    // Some services cut the middle out of a long output, which the count of lines shows.
    const command = `export LC_ALL=C
report() { printf '%s%s|%s\\n' ${tag} "$1" "$2"; }
fail() { report failed "$1 $2"; exit 0; }
must() { name=$1; shift; said=$("$name" "$@" 2>&1) || fail io "$said"; }
main() {
report begin ''
${script}
report end ''
}
for program in sed ${programs}; do command -v $program >/dev/null || fail lacks $program; done
${this.isSimulated ? 'main' : `main | sed -n 'p;$='`}`;
    const options = { command, abortSignal: this.signal };
    const { exitCode, stdout, stderr } = await run(this.session, options);
    const [start, end] = [stdout.indexOf(`${tag}begin|`), stdout.lastIndexOf(tag)];
    if (stdout.startsWith(`${tag}begin|\r`, start)) {
      throw lacking('plain output: it runs commands in a terminal');
    }
    const [[label, text] = []] = this.parse(stdout.slice(Math.max(end, 0)));
    if (label === 'failed' && text) throw failure(text.replace(/\r?\n.*/s, ''));
    if (label === 'end' && (this.isSimulated || isWhole(stdout, start, end))) {
      return stdout.slice(stdout.indexOf('\n', start) + 1, end);
    }
    const said = clean(stderr) || 'it said nothing, or `run` cut its output';
    const message = `The session did not finish a script (exit code ${exitCode}): ${said}.`;
    throw new ToolError('unavailable', message);
  }

  async report(script: string, programs: string): Promise<Report> {
    return this.parse(await this.output(script, programs));
  }

  parse(output: string): Report {
    return output
      .split(this.tag)
      .slice(1)
      .map((record) => {
        const bar = record.indexOf('|');
        return [record.slice(0, bar), record.slice(bar + 1).replace(/\n$/, '')];
      });
  }
}

function failure(report: string): ToolError {
  const space = report.indexOf(' ');
  const [code, text] = [report.slice(0, space), report.slice(space + 1)];
  if (code === 'lacks') return lacking(`the program \`${text}\``);
  return code === 'io' ? refusal(text) : new ToolError(code as ToolErrorCode, text);
}

/** Whether the lines from the first record to `end` are as many as the script has counted. */
function isWhole(stdout: string, start: number, end: number): boolean {
  const counted = /^[^\n]*\n(\d+)$/m.exec(stdout.slice(end))?.[1];
  let lines = 1;
  for (let at = stdout.indexOf('\n', start); at >= 0 && at < end; at = stdout.indexOf('\n', at + 1))
    lines++;
  return lines === Number(counted);
}
