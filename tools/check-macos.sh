#!/bin/sh
# Compiles and links for Apple silicon, with warnings as errors: check-macos.sh FOLDER
set -eu

[ -d "$1/zig" ] || { echo "run \`make drivers\` first" >&2; exit 2; }
folder=$(cd "$1" && pwd)
export PATH="$PATH:$folder/zig/bin"

# Zig's linker makes no bundles. It makes libraries, and with Lua named no symbol may be left undefined.
"$MAKE" -s -j"$(nproc)" BUILD="$BUILD" CC="zig cc -target aarch64-macos" AR="zig ar" CFLAGS="-O2 -Werror" \
  LIBFLAG="-shared -L$folder/macos/lib -llua" OPENCL_CFLAGS= LUA_CFLAGS="-I$folder/headers" \
  PARTS_CFLAGS= CODEC_CFLAGS="-I$folder/macos/include" CODEC_LIBS="-lpng -ljpeg" all "$BUILD/static1/liblunacl.a"

printf '#include <lunacl.h>\nint main(void) { lunacl_preload(luaL_newstate()); }\n' >"$BUILD/host.c"
zig cc -target aarch64-macos -Wall -Werror -Iinclude -I"$folder/headers" "$BUILD/host.c" "$BUILD/static1/liblunacl.a" \
  -L"$folder/macos/lib" -llua -lpng -ljpeg -o "$BUILD/host"
echo "compiled and linked for Apple silicon"
