# The tests, inside a network namespace of their own. A skipped test fails the run.
set -euo pipefail
source .ci/common.sh

ip link set lo up
trap 'services stop' EXIT
services start

npm test 2>&1 | tee "$STATE/test.log"
if grep -E '^ℹ skipped [1-9]|# needs ' "$STATE/test.log"; then
  echo 'A test was skipped.'
  exit 1
fi
