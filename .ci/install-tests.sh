# Packs the package, then installs and runs it outside the checkout. Linux with glibc only.
# Needs the package registries. Arguments go to `npm run package`: `--debug` makes it quick.
set -euo pipefail
cd "$(dirname "$0")/.."

npm run package -- "$@"
# The install from git starts from the dependencies that `cargo test` has compiled, if it has.
mkdir -p target/debug

export TOOLBOX_INSTALL_HOME="$(mktemp -d)"
trap 'rm -rf "$TOOLBOX_INSTALL_HOME"' EXIT
cp __test__/install/package{,-lock}.json "$TOOLBOX_INSTALL_HOME"
(cd "$TOOLBOX_INSTALL_HOME" && npm ci --ignore-scripts --prefer-offline --loglevel=error)

node --test --test-reporter=spec --test-concurrency=2 __test__/install/*.test.js
