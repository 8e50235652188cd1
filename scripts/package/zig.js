// cargo-zigbuild, which links for an old glibc and for other platforms.

import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fail, ROOT } from '../shell.js';

const PACKAGES = ['cargo-zigbuild==0.24.1', 'ziglang==0.17.1'];
const HOME = join(ROOT, '.cache', PACKAGES.join('_').replaceAll('==', '-'));

/** Installs it on first use. Gives how to run it. */
export function zigbuild() {
  const cargo = join(HOME, 'bin/cargo-zigbuild');
  if (!existsSync(cargo)) {
    const args = ['-m', 'pip', 'install', '--quiet', '--only-binary=:all:', '--target', HOME];
    if (spawnSync('python3', [...args, ...PACKAGES], { stdio: 'inherit' }).status !== 0) {
      fail('Packaging for Linux, or for another system, needs Python with pip to install zig.');
    }
  }
  const PATH = [join(HOME, 'ziglang'), process.env.PATH].join(delimiter);
  return { cargo, env: { ...process.env, PATH, PYTHONPATH: HOME } };
}
