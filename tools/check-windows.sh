#!/bin/sh
# Cross-builds for Windows, and runs spec files under Wine: check-windows.sh FOLDER FILE...
# Wine passes the calls of OpenCL.dll on to this machine's driver.
set -eu

[ -d "$1/windows" ] || { echo "run \`make drivers\` first" >&2; exit 2; }
folder=$(cd "$1" && pwd)
library=$folder/windows/Library
shift

"$MAKE" -s -j"$(nproc)" BUILD="$BUILD" CC=x86_64-w64-mingw32-gcc AR=x86_64-w64-mingw32-ar \
  NM=x86_64-w64-mingw32-nm OBJCOPY=x86_64-w64-mingw32-objcopy CFLAGS="-O2 -Werror" \
  OPENCL_LIBS="$(dpkg -L libwine | grep 'x86_64-windows/opencl\.dll$')" \
  LUA_CFLAGS="-I$folder/headers" LUA_LIBS="$library/bin/lua54.dll" \
  CODEC_CFLAGS="-I$library/include" CODEC_LIBS="$library/bin/libpng16.dll $library/bin/jpeg8.dll" spec-modules

build=$(cd "$BUILD" && pwd)
export WINEPREFIX="$folder/windows/wine" WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml=" LC_ALL=C.UTF-8
export WINEPATH="Z:$library/bin"
# One server stays for the whole run, since starting it takes longer than most specs.
mkdir -p "$WINEPREFIX"
wineserver -p >/dev/null 2>&1
trap 'wineserver -k' EXIT
trap 'exit 1' INT TERM
wineboot --init >/dev/null 2>&1

# The driver runs outside Wine, and so takes "C:/a" for a relative path. The specs therefore run in
# a folder that has a link for each drive, and for each part of the checkout.
rm -rf "$build/checkout"
mkdir "$build/checkout"
ln -s "$PWD"/* "$PWD/.busted" "$build/checkout"
ln -s "$WINEPREFIX/drive_c" "$build/checkout/C:"
ln -s / "$build/checkout/Z:"

for program in "$library/bin/lua.exe" "$build/spec/host.exe"; do
  printf '#!/bin/sh\nexec wine "%s" "$@"\n' "$program" >"$build/$(basename "$program" .exe)"
done
chmod +x "$build/lua" "$build/host"
# Wine starts a Unix program in that program's own folder.
printf 'cd "%s" && . "$1"\n' "$build/checkout" >"$build/shell"
export LUA="$build/lua" SPEC_HOST="$build/host" SPEC_SHELL="start /unix /bin/sh $build/shell" SPEC_TEMP="$build"
export LUA_PATH="$PWD/lua/?.lua;$PWD/lua/?/init.lua;$folder/busted/?.lua;$folder/busted/?/init.lua"
export LUA_CPATH="$build/?.dll;$library/bin/?.dll"
cd "$build/checkout"
sh tools/run-specs.sh "$@"
