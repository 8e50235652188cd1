# PostgreSQL and MariaDB, each on a Unix socket of its own. Their users may do anything, so that
# only the read-only check stands between the tests' hostile statements and the data.
as_postgres() { (cd / && runuser -u postgres -- "$(ls -d /usr/lib/postgresql/*/bin | tail -1)/$1" "${@:2}"); }

case "$1" in
install)
  apt_install postgresql mariadb-server-core mariadb-client-core
  ;;
start)
  export TOOLBOX_POSTGRES_FOLDER="$STATE/postgres"
  install -d -o postgres "$TOOLBOX_POSTGRES_FOLDER"
  as_postgres initdb -D "$TOOLBOX_POSTGRES_FOLDER/data" -A trust -E UTF8 --no-locale --no-sync >/dev/null
  as_postgres pg_ctl start -s -w -D "$TOOLBOX_POSTGRES_FOLDER/data" -l "$TOOLBOX_POSTGRES_FOLDER/log" \
    -o "-k $TOOLBOX_POSTGRES_FOLDER -c listen_addresses= -c fsync=off"

  export TOOLBOX_MARIADB_SOCKET="$STATE/mariadb/socket"
  mkdir -p "$STATE/mariadb"
  mariadb-install-db --no-defaults --datadir="$STATE/mariadb/data" --skip-test-db \
    --auth-root-authentication-method=normal >"$STATE/mariadb/log" 2>&1
  mariadbd --no-defaults --user=root --datadir="$STATE/mariadb/data" --skip-networking \
    --socket="$TOOLBOX_MARIADB_SOCKET" --pid-file="$STATE/mariadb/pid" >>"$STATE/mariadb/log" 2>&1 &
  wait_for test -S "$TOOLBOX_MARIADB_SOCKET"
  ;;
stop)
  if [ -e "$STATE/postgres/data/postmaster.pid" ]; then
    as_postgres pg_ctl stop -s -m immediate -D "$STATE/postgres/data"
  fi
  if [ -e "$STATE/mariadb/pid" ]; then
    kill "$(cat "$STATE/mariadb/pid")"
    wait_for test ! -e "$STATE/mariadb/pid"
  fi
  ;;
esac
