#!/bin/sh
# Runs a command with two PoCL-Remote servers as its only devices. pocld listens on every address
# and has no authentication, so all of it happens in a network namespace of its own.
# POCL_REMOTE names the prefix that has pocl-remote and pocl-cpu 6.0. DEVICES may add local ones.
set -eu

[ -x "${POCL_REMOTE:-}/bin/pocld" ] || {
  echo "run \`make drivers\`, or set POCL_REMOTE to a prefix with PoCL-Remote 6.0" >&2
  exit 2
}
if [ "${1:-}" != --inside ]; then
  [ "$(id -u)" -eq 0 ] && as_root= || as_root=--map-root-user
  exec unshare --net $as_root sh "$0" --inside "$@"
fi
shift

ip link set lo up
export OCL_ICD_VENDORS="$POCL_REMOTE/etc/OpenCL/vendors" SERVER_PIDS=
trap 'kill -9 $SERVER_PIDS 2>/dev/null || true' EXIT
for port in 21000 22000; do
  # Run as a batch process: a server that preempts the client exposes the race in docs/several-devices.md.
  POCL_DEVICES=cpu chrt --batch 0 "$POCL_REMOTE/bin/pocld" -a 127.0.0.1 -p $port >/dev/null 2>&1 &
  SERVER_PIDS="$SERVER_PIDS $!"
  for _ in $(seq 100); do
    ss -ltn | grep -q ":$((port + 1)) " && break
    sleep 0.1
  done
done
POCL_DEVICES="${DEVICES:-remote remote}" POCL_REMOTE0_PARAMETERS=127.0.0.1:21000/0 POCL_REMOTE1_PARAMETERS=127.0.0.1:22000/0 "$@"
