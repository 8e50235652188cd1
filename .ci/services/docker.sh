# A private Docker Engine on a socket of its own, with one image made from busybox.
case "$1" in
install)
  apt_install docker.io busybox-static
  ;;
start)
  export TOOLBOX_DOCKER_SOCKET="$STATE/docker/d.sock"
  mkdir -p "$STATE/docker/image/bin"
  echo '{}' >"$STATE/docker/daemon.json"
  # Namespaces of its own keep its mounts and network changes away from the machine.
  unshare --net --mount dockerd -H "unix://$TOOLBOX_DOCKER_SOCKET" \
    --config-file "$STATE/docker/daemon.json" --data-root "$STATE/docker/data" \
    --exec-root "$STATE/docker/exec" --pidfile "$STATE/docker/pid" --storage-driver=vfs \
    --bridge=none --iptables=false --ip-forward=false --ip-masq=false \
    >"$STATE/docker/log" 2>&1 &
  wait_for /usr/bin/docker -H "unix://$TOOLBOX_DOCKER_SOCKET" version
  cp /bin/busybox "$STATE/docker/image/bin/"
  ln -s busybox "$STATE/docker/image/bin/sh"
  tar -C "$STATE/docker/image" -c . |
    /usr/bin/docker -H "unix://$TOOLBOX_DOCKER_SOCKET" import - toolbox-busybox >/dev/null
  ;;
stop)
  if [ -e "$STATE/docker/pid" ]; then
    kill "$(cat "$STATE/docker/pid")"
    wait_for test ! -e "$STATE/docker/pid"
  fi
  ;;
esac
