// Fetches the files whose secrets are masked in a command's output. The addon judges which of them
// count, and they go no further than the mask.

import { native } from '../binding/native.js';
import { KERNEL_FOLDERS } from './describe.js';
import { packed, quote, type Report, type Shell } from './shell.js';
import type { Session } from './types.js';

const NAMES = ['.env*', '*.env', '*.env.*', '*.env~', '.dev.vars*'];
const GIT_SETTINGS = ['config*', '*credentials*'];
const GIT_BULK = ['hooks', 'lfs', 'logs', 'objects', 'refs'];

type Found = [path: string, content: Buffer][];

/** What the last command of each session knew. The next one's end shows whether that still holds. */
const remembered: WeakMap<
  Session,
  { root: string; files: Found; fingerprint: string | undefined }
> = new WeakMap();

export class SecretFiles {
  readonly #shell: Shell;
  /** As the tool's options give it, for a tool that runs commands. */
  #root: string | undefined;
  #files: Found = [];
  /** What `fingerprintScript` printed with those files. Unset when they may have changed. */
  #fingerprint: string | undefined;
  #running = 0;

  constructor(shell: Shell) {
    this.#shell = shell;
  }

  /** Needs `$root`. Pass its report to `learn`. */
  static script(): string {
    return `${finder()}
found=$(secret_files)
printf '%s\\n' "$found" | while IFS= read -r file; do
  [ -z "$file" ] || { report secrets "$file"; report content ''; base64 "$file" 2>/dev/null; }
done
report fingerprint "$(printf '%s\\n' "$found" | fingerprint)"`;
  }

  /** Starts from what is remembered of `root`, and tells whether anything is. */
  recall(root: string): boolean {
    const known = remembered.get(this.#shell.session);
    this.#root = root;
    if (known?.root !== root) return false;
    [this.#files, this.#fingerprint] = [known.files, known.fingerprint];
    return true;
  }

  learn(report: Report): void {
    this.#files = report.flatMap(([label, path], at) =>
      label === 'secrets' ? [[path, Buffer.from(report[at + 1]?.[1] ?? '', 'base64')]] : [],
    );
    this.#fingerprint = report.find(([label]) => label === 'fingerprint')?.[1].trim();
    if (this.#root === undefined) return;
    remembered.set(this.#shell.session, {
      root: this.#root,
      files: this.#files,
      fingerprint: this.#fingerprint,
    });
  }

  /** For the end of a command, so that one that changes none of the files takes no further trip. */
  fingerprintScript(): string {
    return `root=${quote(this.#shell.root)}\n${finder()}\nsecret_files | fingerprint`;
  }

  commandStarted(): void {
    this.#running++;
  }

  commandEnded(fingerprint: string | undefined): void {
    this.#running--;
    if (fingerprint?.trim() !== this.#fingerprint) this.#fingerprint = undefined;
  }

  /** Each file's path and size, and all of their bytes. */
  async current(): Promise<[unknown, Buffer]> {
    if (this.#running > 0 || this.#fingerprint === undefined) {
      const script = `root=${quote(this.#shell.root)}\n${SecretFiles.script()}`;
      this.learn(await this.#shell.report(script, 'base64 find sha256sum'));
    }
    return packed(this.#files);
  }
}

function finder(): string {
  const any = (names: string[]): string => names.map((name) => `-name ${quote(name)}`).join(' -o ');
  const kernel = KERNEL_FOLDERS.map((name) => `-path "$top${name}"`).join(' -o ');
  return `secret_files() (
  cd "$root" || exit
  [ "$root" = / ] && top=. || top=/
  { find . \\( ${any(native.foldersWithoutSecrets())} -o ${kernel} \\) -prune -o \\( -name .git -prune -o ${any(NAMES)} \\) -print
    common=$(git -c safe.directory='*' rev-parse --git-common-dir) && [ "$common" != .git ] && echo "$common"
  } 2>/dev/null | while IFS= read -r file; do
    case $file in /*) ;; *) file=$root/$file ;; esac
    case $file in */.git) [ -d "$file" ] || file=$(cd "\${file%/*}" && cd "$(sed -n 's/^gitdir: *//p' .git)" && pwd -P) ;; esac 2>/dev/null
    [ ! -f "$file" ] || { printf '%s\\n' "$file"; continue; }
    case $file in
      *.git|*.git/*) find "$file" \\( ${any(GIT_BULK)} \\) -prune -o -type f \\( ${any(GIT_SETTINGS)} \\) -print 2>/dev/null ;;
    esac
  done
)
fingerprint() { while IFS= read -r file; do [ -z "$file" ] || sha256sum "$file" 2>/dev/null; done; }`;
}
