#!/bin/sh
# Installs the rock in each way, and runs examples with it from another folder. It copies the
# working tree into a new repository first, so that uncommitted changes are tested too.
# It uses the Lua that LUA names, and the luarocks beside that.
set -eu

LUA=$(command -v "${LUA:-lua5.4}")
PATH=$(dirname "$LUA"):$PATH
lua_version=$("$LUA" -e 'print(_VERSION:sub(5))')
version=$(sed -n 's/.*define LUNACL_VERSION "\(.*\)".*/\1/p' include/lunacl.h)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
path_of_busted=${LUA_PATH:-;;}
unset LUA_PATH LUA_CPATH MAKEFLAGS BUILD
export LUA MAKEFLAGS="-j$(nproc)"

quietly() {
  "$@" >"$work/log" 2>&1 || { cat "$work/log"; exit 1; }
}

rocks() {
  quietly luarocks --lua-version "$lua_version" "$@"
}

use_tree() (
  eval "$(luarocks --lua-version "$lua_version" --tree "$1" path)"
  rock=$1/lib/luarocks/rocks-$lua_version/lunacl/$2-1
  diff -r "$work/lunacl/lua/lunacl" "$1/share/lua/$lua_version/lunacl" || { echo "the rock misses files"; exit 1; }
  cd "$1"
  "$LUA" "$work/readme.lua"
  "$LUA" -l cl=lunacl -e 'assert(assert(cl.image.load "coral.png"):std { axis = { 1, 2 } }:min() > 10, "no pattern")'
  "$LUA" "$rock/examples/enhance.lua"
  test -s enhanced.png
  bin/lunacl doctor
  # shellcheck disable=SC2046 # pkg-config gives several words
  cc -shared -fPIC -I"$rock/include" -I"$(luarocks --lua-version "$lua_version" config variables.LUA_INCDIR)" \
    "$rock/examples/fft/fft.c" -o fft.so $(pkg-config --libs clFFT OpenCL)
  LUA_CPATH="./?.so;$LUA_CPATH" "$LUA" "$rock/examples/fft/spectrum.lua"
)

sed -n '/^```lua$/,/^```$/{/```/!p}' README.md >"$work/readme.lua"
mkdir "$work/lunacl"
git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -T - -c | tar -x -C "$work/lunacl"
cd "$work/lunacl"
git init -q
git add -A
git -c user.name=check -c user.email=check@localhost commit -q -m "Snapshot"
git tag "v$version"
quietly make rock
quietly make rock RELEASE=1

echo "from a git URL"
rocks --tree "$work/from-git" build build/lunacl-scm-1.rockspec
use_tree "$work/from-git" scm

echo "from the release's source rock"
rocks --tree "$work/from-source" install "build/lunacl-$version-1.src.rock"
use_tree "$work/from-source" "$version"

echo "from a binary rock, into a path with a space"
rocks --tree "$work/from-checkout" make
rocks --tree "$work/from-checkout" pack lunacl
rocks --tree "$work/a tree" install lunacl-scm-1.linux-*.rock
use_tree "$work/a tree" scm

echo "luarocks test"
LUA_PATH=$path_of_busted SPECS=spec/runtime/device_spec.lua rocks --tree "$work/from-checkout" test
grep '^[1-9][0-9]* passed, 0 failed' "$work/log" | sed 's/^/  /'
