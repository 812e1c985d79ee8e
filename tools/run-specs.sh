#!/bin/sh
# Runs each spec file in its own process, with one process on each core, because compiling kernels
# takes most of the time. Shows what failed, and ends with the totals.
set -eu

LUA=${LUA:-lua5.4}
results=$(mktemp -d)
trap 'rm -rf "$results"' EXIT
# Fetching binaries for the disk cache slows a first run, and the cache has specs of its own.
export LUA results LUNACL_CACHE="${LUNACL_CACHE:-off}"

"$LUA" -e 'local cl = require "lunacl"; assert(cl.available()); print("device: " .. cl.current().device.name)'

# shellcheck disable=SC2016 # the inner shell expands these
printf '%s\n' "$@" | xargs -P "${JOBS:-$(getconf _NPROCESSORS_ONLN)}" -I{} sh -c '
  log=$results/$(basename "$1").tap start=$(date +%s) status=0
  "$LUA" tools/busted.lua --output=TAP --verbose "$1" >"$log" 2>"$log.errors" || status=$?
  # Lua on Windows ends its lines with a carriage return too.
  tr -d "\r" <"$log" >"$log.lines" && mv "$log.lines" "$log"
  # Each spec is announced before it runs, and a process that gets to its end prints the plan.
  if ! grep -q "^1\.\." "$log" || { [ $status -ne 0 ] && ! grep -q "^not ok" "$log"; }; then
    running=$(tail -n 1 "$log" | sed -n "s/^# \(.* @ [0-9]*: \)/, in \1/p")
    echo "not ok - $1 ended with status $status${running:-, outside any spec}" >>"$log"
    status=1
  fi
  if grep "^Lua warning" "$log.errors" >"$log.warnings"; then status=1; sed "s/^/not ok - /" "$log.warnings" >>"$log"; fi
  printf "%-34s %4d specs %4d s\n" "$1" "$(grep -a -c -E "^(not )?ok" "$log")" $(($(date +%s) - start))
  if [ $status -ne 0 ]; then grep -a -v -E "^(ok|[0-9]+\.\.|# [^ ]+ @ [0-9]+: )" "$log"; tail -n 20 "$log.errors"; fi
' sh {}

count() { cat "$results"/*.tap | grep -a -c -E "$1" || true; }
pending=$(count '^ok.*# SKIP')
failed=$(count '^not ok')
[ "$pending" -eq 0 ] || grep -a -h '^ok.*# SKIP' "$results"/*.tap | sed 's/^.*# SKIP/pending:/'
echo "$(($(count '^ok') - pending)) passed, $failed failed"
[ "$failed" -eq 0 ]
