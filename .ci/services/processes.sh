# The process tests use ps and python. The newest vitest needs Node 22 or later.
case "$1" in
  install)
    apt_install procps python3-venv
    conda_install node24 nodejs=24
    ;;
  start) export TOOLBOX_NODE24_BIN="$CACHE/node24/bin" ;;
esac
