#!/bin/sh
# Installs the rock in each way, and runs examples with it from another folder. It copies the
# working tree into a new repository first, so that uncommitted changes are tested too.
set -eu

LUA=${LUA:-lua5.4}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset LUA_PATH LUA_CPATH MAKEFLAGS
export MAKEFLAGS="-j$(nproc)"

quietly() {
  "$@" >"$work/log" 2>&1 || { cat "$work/log"; exit 1; }
}

rocks() {
  quietly luarocks --lua-version 5.4 "$@"
}

use_tree() (
  eval "$(luarocks --lua-version 5.4 --tree "$1" path)"
  rock=$1/lib/luarocks/rocks-5.4/lunacl/scm-1
  diff -r "$work/lunacl/lua/lunacl" "$1/share/lua/5.4/lunacl" || { echo "the rock misses files"; exit 1; }
  cd "$1"
  "$LUA" "$rock/examples/enhance.lua"
  test -s enhanced.png
  bin/lunacl doctor
  # shellcheck disable=SC2046 # pkg-config gives several words
  cc -shared -fPIC -I"$rock/include" "$rock/examples/fft/fft.c" -o fft.so $(pkg-config --cflags lua5.4) $(pkg-config --libs clFFT OpenCL)
  LUA_CPATH="./?.so;$LUA_CPATH" "$LUA" "$rock/examples/fft/spectrum.lua"
)

mkdir "$work/lunacl"
git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -T - -c | tar -x -C "$work/lunacl"
cd "$work/lunacl"
git init -q
git add -A
git -c user.name=check -c user.email=check@localhost commit -q -m "Snapshot"
quietly make rock

echo "from a git URL"
rocks --tree "$work/from-git" build build/lunacl-scm-1.rockspec
use_tree "$work/from-git"

echo "from a source rock"
rocks --tree "$work/from-source" install build/lunacl-scm-1.src.rock
use_tree "$work/from-source"

echo "from a binary rock, into a path with a space"
rocks --tree "$work/from-checkout" make
rocks --tree "$work/from-checkout" pack lunacl
rocks --tree "$work/a tree" install lunacl-scm-1.linux-*.rock
use_tree "$work/a tree"

echo "luarocks test"
SPECS=spec/runtime/device_spec.lua rocks --tree "$work/from-checkout" test
grep '^[1-9][0-9]* passed, 0 failed' "$work/log" | sed 's/^/  /'
