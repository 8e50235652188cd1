// Compiles the Rust core.

import { fail, hasProgram, run } from '../shell.js';

export const ADDON = 'toolbox-native.node';

/**
 * Gives the path of the shared library.
 * @param {{ debug: boolean, cargo?: string, args?: string[], env?: NodeJS.ProcessEnv }} build
 */
export function compileAddon({ debug, cargo = 'cargo', args = [], env = process.env }) {
  if (!hasProgram('rustc')) {
    fail('Building toolbox-native from source needs Rust on the PATH. See https://rustup.rs.');
  }
  // Only the shared library: building the rlib beside it would turn off link-time optimisation.
  const library = ['--lib', '--crate-type=cdylib', `--profile=${debug ? 'dev' : 'release'}`];
  const messages = run(
    cargo,
    ['rustc', ...library, '--locked', '--message-format=json-render-diagnostics', ...args],
    { stdio: ['ignore', 'pipe', 'inherit'], maxBuffer: 1 << 28, env },
  );
  const artifacts = messages.split('\n').filter((line) => line.includes('"compiler-artifact"'));
  return String(JSON.parse(artifacts.at(-1) ?? '').filenames[0]);
}
