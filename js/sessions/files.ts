// Reads, replaces and removes single files in a session.

import { posix } from 'node:path';
import { attempt, MISSING } from './methods.js';
import { MAX_INLINE_BYTES, quote, randomName, type Shell, words } from './shell.js';

interface Upload {
  path: string;
  hash: string;
}

interface Replacement {
  path: string;
  upload: Upload;
  /** Whether the file that was last read there must still be there. If not, nothing may be. */
  exists: boolean;
  mode: number | null;
}

const REMOVERS: Readonly<Record<string, string>> = {
  file: 'rm -f',
  folder: 'rmdir',
  tree: 'rm -rf',
};

/** The files of one call. */
export class Files {
  readonly #shell: Shell;
  /** What a replacement takes the place of. */
  readonly #lastRead: Map<string, Uint8Array> = new Map();
  /** Temporary files that no script has removed yet. */
  readonly #uploads: Set<string> = new Set();

  constructor(shell: Shell) {
    this.#shell = shell;
  }

  async read(path: string): Promise<Uint8Array | null> {
    const { session, signal: abortSignal } = this.#shell;
    const direct = await attempt(session, 'readBinaryFile', { path, abortSignal });
    const bytes = direct === MISSING ? await this.#readByScript(path) : direct;
    if (bytes) this.#lastRead.set(path, bytes);
    return bytes ?? null;
  }

  /** Writes a file and the folders above it. It is not atomic, so it is for temporary files. */
  async write(path: string, content: Uint8Array): Promise<void> {
    const { session, signal: abortSignal } = this.#shell;
    if ((await attempt(session, 'writeBinaryFile', { path, content, abortSignal })) !== MISSING)
      return;
    const [text, file] = [Buffer.from(content).toString('base64'), quote(path)];
    for (let at = 0; at === 0 || at < text.length; at += MAX_INLINE_BYTES) {
      const script = `must mkdir -p ${quote(posix.dirname(path))}
printf %s '${text.slice(at, at + MAX_INLINE_BYTES)}' | base64 -d >> ${file} || fail io 'a write failed'`;
      await this.#shell.output(script, 'base64 mkdir');
    }
  }

  /** Writes a temporary file, which goes with the call unless it is passed to `removed` first. */
  async upload(content: Uint8Array): Promise<string> {
    const path = this.#shell.temporaryPath();
    this.#uploads.add(path);
    await this.write(path, content);
    return path;
  }

  removed(upload: string): void {
    this.#uploads.delete(upload);
  }

  async draft(content: Uint8Array): Promise<Upload> {
    const [path, hash] = await Promise.all([this.upload(content), sha256(content)]);
    return { path, hash };
  }

  /** Renames a whole, checked copy over the file. Gives false if that is not as it was read. */
  async replace({ path, upload, exists, mode }: Replacement): Promise<boolean> {
    const old = exists ? this.#lastRead.get(path) : undefined;
    const isAsRead = old
      ? `[ ! -L "$file" ] && holds "$file" ${await sha256(old)}`
      : '[ ! -e "$file" ] && [ ! -L "$file" ]';
    const readOnly = `${posix.basename(path)} is read-only. Ask the user before changing it.`;
    const requireWritable = `case $(stat -c %a "$file" 2>/dev/null) in
  *[2367]|*[2367]?|*[2367]??) [ -w "$file" ] ;;
  '') ;;
  *) false ;;
esac || give_up permission_denied ${quote(readOnly)}`;
    const setMode = (name: string): string =>
      mode === null ? '' : `chmod ${mode.toString(8)} ${name}`;
    const report = await this.#shell.report(
      `file=${quote(path)}; upload=${quote(upload.path)}
draft=${quote(posix.join(posix.dirname(path), `.${randomName()}.tmp`))}
holds() { sum=$(sha256sum "$1" 2>/dev/null); sum=\${sum#\\\\}; [ "\${sum%% *}" = "$2" ]; }
give_up() { rm -f "$upload" "$draft"; fail "$1" "$2"; }
step() { name=$1; shift; said=$("$name" "$@" 2>&1) || give_up io "$said"; }
${old ? requireWritable : `step mkdir -p ${quote(posix.dirname(path))}`}
step cp "$upload" "$draft"
holds "$draft" ${upload.hash} || give_up unavailable 'The file did not reach the session whole. Nothing was changed.'
${old ? 'chown "$(stat -c %u:%g "$file" 2>/dev/null)" "$draft" 2>/dev/null' : ''}
${setMode('"$draft"')}
if ${isAsRead}; then
  # A file that is mounted on its own cannot be renamed over.
  said=$(mv -f "$draft" "$file" 2>&1) || case $said in
    *busy*) cat "$draft" > "$file" || give_up io 'a write failed' ;;
    *) give_up io "$said" ;;
  esac
  ${this.#shell.isSimulated ? setMode('"$file"') : ''}
  report replaced ''
fi
rm -f "$upload" "$draft"`,
      'chmod cp mkdir mv rm sha256sum stat',
    );
    this.removed(upload.path);
    return report.length > 0;
  }

  async remove(path: string, what: string): Promise<void> {
    // just-bash takes a link to a folder for a folder, but does not follow it.
    const script = `path=${quote(path)}
if [ -L "$path" ]; then must rm -rf "$path"; else must ${REMOVERS[what]} "$path"; fi
[ ! -e "$path" ] && [ ! -L "$path" ] || fail io 'its rm left the file in place'`;
    await this.#shell.output(script, 'rm');
  }

  async copy(from: string, to: string): Promise<void> {
    await this.#shell.output(`[ ! -f ${quote(from)} ] || must cp -p ${words([from, to])}`, 'cp');
  }

  async scratch(): Promise<string> {
    const path = this.#shell.temporaryPath();
    await this.#shell.output(`must mkdir ${quote(path)}; chmod 700 ${quote(path)}`, 'chmod mkdir');
    return path;
  }

  /** Removes what a call that failed has left. */
  async cleanUp(): Promise<void> {
    if (this.#uploads.size > 0)
      await this.#shell.output(`rm -f ${words([...this.#uploads])}`, 'rm');
  }

  async #readByScript(path: string): Promise<Uint8Array | null> {
    const script = `if [ -f ${quote(path)} ]; then
  [ -r ${quote(path)} ] || fail io 'permission denied'
  report content ''; base64 ${quote(path)} || fail io 'a read failed'
fi`;
    const [[, text] = []] = await this.#shell.report(script, 'base64');
    return text === undefined ? null : Buffer.from(text, 'base64');
  }
}

async function sha256(bytes: Uint8Array): Promise<string> {
  return Buffer.from(await crypto.subtle.digest('SHA-256', bytes)).toString('hex');
}
