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
  PARTS_CFLAGS= CODEC_CFLAGS="-I$library/include" CODEC_LIBS="$library/bin/libpng16.dll $library/bin/jpeg8.dll" spec-modules

build=$(cd "$BUILD" && pwd)
# Wine's folder has a link to /, so it stays out of the checkout, where other tools would follow that.
work=$(mktemp -d)
export WINEPREFIX="$work/wine" WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml=" LC_ALL=C.UTF-8
export WINEPATH="Z:$library/bin"
# One server stays for the whole run, since starting it takes longer than most specs.
mkdir -p "$WINEPREFIX"
wineserver -p >/dev/null 2>&1
trap 'wineserver -k; wineserver -w; rm -rf "$work"' EXIT
trap 'exit 1' INT TERM
wineboot --init >/dev/null 2>&1

# The driver runs outside Wine, and so takes "C:/a" for a relative path. The specs therefore run in
# a folder that has a link for each drive, and for each part of the checkout.
mkdir "$work/checkout"
ln -s "$PWD"/* "$PWD/.busted" "$work/checkout"
ln -s "$WINEPREFIX/drive_c" "$work/checkout/C:"
ln -s / "$work/checkout/Z:"

for program in "$library/bin/lua.exe" "$build/spec/host.exe"; do
  printf '#!/bin/sh\nexec wine "%s" "$@"\n' "$program" >"$work/$(basename "$program" .exe)"
done
chmod +x "$work/lua" "$work/host"
# Wine starts a Unix program in that program's own folder.
printf 'cd "%s" && . "$1"\n' "$work/checkout" >"$work/shell"
export LUA="$work/lua" SPEC_HOST="$work/host" SPEC_SHELL="start /unix /bin/sh $work/shell" SPEC_TEMP="$work"
export LUA_PATH="$PWD/lua/?.lua;$PWD/lua/?/init.lua;$folder/busted/?.lua;$folder/busted/?/init.lua"
export LUA_CPATH="$build/?.dll;$library/bin/?.dll"
cd "$work/checkout"
sh tools/run-specs.sh "$@"
