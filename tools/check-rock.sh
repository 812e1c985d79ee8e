#!/bin/sh
# Installs the rock into a temporary tree, and runs the example with it from another folder.
set -eu

tree=$(mktemp -d)
trap 'rm -rf "$tree"' EXIT
luarocks --lua-version 5.4 --tree "$tree" make >"$tree/log" 2>&1 || { cat "$tree/log"; exit 1; }
unset LUA_PATH LUA_CPATH
eval "$(luarocks --lua-version 5.4 --tree "$tree" path)"
cd "$tree"
"${LUA:-lua5.4}" lib/luarocks/rocks-5.4/lunacl/scm-1/examples/enhance.lua
test -s enhanced.png
bin/lunacl doctor
