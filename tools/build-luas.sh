#!/bin/sh
# Builds Lua for Windows and macOS, and a busted that runs there and on Lua 5.5: build-luas.sh FOLDER
# The folder is the one that install-drivers.sh has filled.
set -eu

folder=$(cd "$1" && pwd)
[ ! -f "$folder/busted/ready" ] || exit 0
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Debian's sources of Lua and of busted's one C module. The system's package lists are left alone.
mkdir -p sources lists/partial cache
sed 's/^Types: deb$/Types: deb-src/' /etc/apt/sources.list.d/debian.sources >sources/debian.sources
apt() {
  apt-get -qq -oDir::Etc::SourceParts="$work/sources" -oDir::Etc::SourceList=/dev/null \
    -oDir::State::Lists="$work/lists" -oDir::Cache="$work/cache" -oAPT::Sandbox::User="$(id -un)" "$@"
}
apt update
apt source --download-only lua5.4 lua-filesystem >/dev/null
mkdir lua lfs
tar -xf lua5.4_*.orig.tar.* -C lua --strip-components 1
tar -xf lua-filesystem_*.orig.tar.* -C lfs --strip-components 1

sed -i 's/LUA_VERSION_NUM <= 504/LUA_VERSION_NUM <= 505/' lfs/src/lfs.c
mkdir -p "$folder/lua5.5/lib/lua/5.5"
cc -O2 -shared -fPIC -I"$folder/lua5.5/include" lfs/src/lfs.c -o "$folder/lua5.5/lib/lua/5.5/lfs.so"

# A cross-compiler needs the headers of Lua and of OpenCL, and must not see the rest of /usr/include.
mkdir -p "$folder/headers"
cp -R /usr/include/CL lua/src/lua.h lua/src/luaconf.h lua/src/lauxlib.h lua/src/lualib.h "$folder/headers"

"$folder/zig/bin/zig" cc -target aarch64-macos -w -O0 -shared -o "$folder/macos/lib/liblua.dylib" \
  $(ls lua/src/*.c | grep -v '/luac\?\.c$')

windows=$folder/windows/Library
make -s -j"$(nproc)" -C lua/src mingw CC=x86_64-w64-mingw32-gcc AR="x86_64-w64-mingw32-ar rc" >/dev/null
cp lua/src/lua.exe lua/src/lua54.dll "$windows/bin"
x86_64-w64-mingw32-gcc -O2 -shared -Ilua/src lfs/src/lfs.c lua/src/lua54.dll -o "$windows/bin/lfs.dll"

# A copy of busted that runs on both. Lua 5.5 forbids assigning to a loop's variable, so the loops
# that do so get a local. Of its other two C modules it needs only a clock and isatty.
rm -rf "$folder/busted"
mkdir "$folder/busted"
cd /usr/share/lua/5.4
cp -RL busted busted.lua cliargs cliargs.lua dkjson.lua luassert mediator.lua pl say "$folder/busted"
cd "$folder/busted"
sed -i -E 's/^( *for +([a-z_]+)(, *[a-z_]+)* +in +.* do)( *)$/\1 local \2 = \2/' \
  pl/tablex.lua pl/seq.lua pl/lapp.lua pl/app.lua busted/modules/files/moonscript.lua
echo 'return { gettime = os.time, monotime = os.clock }' >system.lua
echo 'return { isatty = function() return false end }' >term.lua
touch ready
