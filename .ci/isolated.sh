# The tests, inside a network namespace of their own. A skipped test fails the run.
set -euo pipefail
source .ci/common.sh

ip link set lo up
# In a new shell: after a failure inside a function, Bash gives up on a trap that sources a file.
trap "bash -c 'source .ci/common.sh; services stop'" EXIT
services start

without_skips() {
  "$@" 2>&1 | tee "$STATE/test.log"
  if grep -E '^ℹ skipped [1-9]|# needs |^ *[1-9][0-9]* skip$' "$STATE/test.log"; then
    echo 'A test was skipped.'
    exit 1
  fi
}

without_skips npm test

step 'Test on Node 24'
PATH="$NODE24_BIN:$PATH" without_skips node scripts/test.js --behaviour

step 'Test on Bun'
without_skips "$BUN" scripts/test.js --behaviour
