// Finds the compiled core: that of a source build, or else this platform's prebuilt package.

import { createRequire } from 'node:module';
import { readFileSync } from './builtins.js';

/** Filled in by the build. */
declare const PACKAGE_VERSION: string;

const EXTERNAL: string =
  'If a bundler made this file, mark toolbox-native as external (in Next.js, `serverExternalPackages`).';

// A bundle in CommonJS has no `import.meta`. File tracing knows only the plain call below.
if (!import.meta.url) throw new Error(`toolbox-native cannot find its binary. ${EXTERNAL}`);
const require: NodeJS.Require = createRequire(import.meta.url);

// Each name is spelled out, so that file tracing (Next.js, Vercel, Netlify) finds the binary.
const PREBUILT: Readonly<Record<string, () => unknown>> = {
  'darwin-arm64': () => require('toolbox-native-darwin-arm64'),
  'darwin-x64': () => require('toolbox-native-darwin-x64'),
  'linux-arm64-gnu': () => require('toolbox-native-linux-arm64-gnu'),
  'linux-arm64-musl': () => require('toolbox-native-linux-arm64-musl'),
  'linux-x64-gnu': () => require('toolbox-native-linux-x64-gnu'),
  'linux-x64-musl': () => require('toolbox-native-linux-x64-musl'),
  'win32-x64-msvc': () => require('toolbox-native-win32-x64-msvc'),
};

const FROM_SOURCE = 'install toolbox-native from its git repository, which builds it with Rust';

export function loadAddon(): unknown {
  return ifPresent(() => require('./toolbox-native.node')) ?? loadPrebuilt(currentPlatform());
}

/** The file that `loadAddon` loaded. */
export function addonPath(): string {
  const own = ifPresent(() => require.resolve('./toolbox-native.node'));
  return typeof own === 'string' ? own : require.resolve(`toolbox-native-${currentPlatform()}`);
}

function loadPrebuilt(platform: string): unknown {
  const load = PREBUILT[platform];
  if (!load) {
    throw new Error(
      `toolbox-native has no prebuilt binary for ${platform}. ` +
        `Use one of ${Object.keys(PREBUILT).join(', ')}, or ${FROM_SOURCE}.`,
    );
  }
  const name = `toolbox-native-${platform}`;
  const install = `\`npm install ${name}@${PACKAGE_VERSION}\``;
  const manifest = `${name}/package.json`;
  const version = ifPresent(() => require(manifest).version);
  if (version !== undefined && version !== PACKAGE_VERSION) {
    throw new Error(
      `toolbox-native ${PACKAGE_VERSION} found version ${version} of its binary, ${name}. ` +
        `The two must match: run ${install}.`,
    );
  }
  const addon = ifPresent(load);
  if (addon) return addon;
  throw new Error(
    [
      `toolbox-native cannot find its binary, the optional dependency ${name}.`,
      `- Run ${install}, or install that package's tarball.`,
      '- If the lockfile or node_modules came from another platform, delete both and install again here, without --omit=optional.',
      `- ${EXTERNAL}`,
      '- In a checkout of the source, run `npm run build`.',
    ].join('\n'),
  );
}

function ifPresent(load: () => unknown): unknown {
  try {
    return load();
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    if (code === 'MODULE_NOT_FOUND') return undefined;
    throw new Error(
      `toolbox-native cannot load its binary: ${message}\n` +
        `Delete node_modules and install again on this machine. If that fails, ${FROM_SOURCE}.`,
      { cause },
    );
  }
}

function currentPlatform(): string {
  const base = `${process.platform}-${process.arch}`;
  if (process.platform === 'linux') return `${base}-${usesMusl() ? 'musl' : 'gnu'}`;
  return process.platform === 'win32' ? `${base}-msvc` : base;
}

/** Asks about this process, because a system can have both C libraries. */
function usesMusl(): boolean {
  try {
    return readFileSync('/proc/self/maps', 'latin1').includes('/ld-musl-');
  } catch {
    // Works without /proc, but takes longer than the rest of the import.
    const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
    return header.glibcVersionRuntime === undefined;
  }
}
