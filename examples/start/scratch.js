import { cpSync, lstatSync, mkdtempSync, realpathSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';

const NOT_COPIED = ['.git', 'node_modules', 'target'];

/** Copies a folder to a place that is removed on exit. @param {string} folder */
export function scratchCopy(folder) {
  // npm runs scripts in the package's folder, and keeps the user's own in INIT_CWD.
  const named = resolve(process.env.INIT_CWD ?? '.', folder);
  if (!statSync(named, { throwIfNoEntry: false })?.isDirectory()) {
    console.error(`${named} is not a folder.`);
    process.exit(1);
  }
  const source = realpathSync(named);
  const copy = mkdtempSync(join(tmpdir(), 'toolbox-start-'));
  process.on('exit', () => rmSync(copy, { recursive: true, force: true }));
  process.on('SIGINT', () => process.exit(130));
  /** @param {string} path */
  const filter = (path) => {
    const stats = lstatSync(path);
    const isPlain = stats.isFile() || stats.isDirectory() || stats.isSymbolicLink();
    return path === source || (isPlain && !NOT_COPIED.includes(basename(path)));
  };
  cpSync(source, copy, { recursive: true, verbatimSymlinks: true, filter });
  return copy;
}
