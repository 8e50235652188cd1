# Helpers for the scripts in this folder.
shopt -s nullglob

step() { printf '\n== %s\n' "$1"; }

services() {
  for service in .ci/services/*.sh; do source "$service" "$1"; done
}

apt_install() {
  dpkg -s "$@" >/dev/null 2>&1 && return
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# conda_install NAME PACKAGE...: installs the packages from conda-forge in $CACHE/NAME.
conda_install() {
  local prefix="$CACHE/$1"
  shift
  [ -e "$prefix/.complete" ] && return
  rm -rf "$prefix"
  micromamba create -y -q -p "$prefix" -c conda-forge "$@"
  touch "$prefix/.complete"
}

# wait_for COMMAND...: retries until the command succeeds, for 30 seconds at most.
wait_for() {
  for _ in $(seq 150); do
    "$@" >/dev/null 2>&1 && return
    sleep 0.2
  done
  "$@"
}
