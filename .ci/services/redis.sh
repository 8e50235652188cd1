# A real Redis, for `redisStore`. The test of an outage starts a second one from REDIS_SERVER.
case "$1" in
install) apt_install redis-server ;;
start)
  export REDIS_SERVER="$(command -v redis-server)"
  export REDIS_URL=redis://127.0.0.1:56379
  "$REDIS_SERVER" --bind 127.0.0.1 --port 56379 --save '' --dir "$STATE" --daemonize yes \
    --pidfile "$STATE/redis.pid" >/dev/null
  wait_for redis-cli -p 56379 ping
  ;;
stop) [ ! -e "$STATE/redis.pid" ] || kill "$(cat "$STATE/redis.pid")" ;;
esac
