#!/bin/sh
# Installs into a temporary prefix, builds the examples against it with pkg-config and with CMake, runs
# them from another folder, and uninstalls. LUA and BUILD are as for make.
set -eu

checkout=$PWD LUA=${LUA:-lua5.4}
version=$("$LUA" -e 'print(_VERSION:sub(5))')
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix=$work/prefix
unset LUA_PATH LUA_CPATH
export PKG_CONFIG_PATH="$prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}"

# shellcheck disable=SC2046 # pkg-config gives several words
run_host() {
  cc -Wall -Werror "$checkout/examples/embed/host.c" -o host $(pkg-config --cflags --libs lunacl OpenCL)
  ./host "$checkout/examples/embed/step.lua" | tee said
  grep -q 'the swarm is at 3.0, 4.0' said
}

make -s -j"$(nproc)" install PREFIX="$prefix"
cd "$work"
if nm -g --defined-only "$prefix/lib/liblunacl.a" "$prefix/lib/lua/$version"/lunacl/*.so | grep ' [A-Z] ' | grep -v ' \(lunacl\|luaopen\)_'; then
  echo "those symbols should not be exported"
  exit 1
fi
run_host
"$prefix/bin/lunacl" doctor
ln -s "$prefix/bin/lunacl" linked-command
./linked-command cache

# The CMake file finds the library from its own place, so a moved prefix works too.
cp -R "$prefix" "a moved prefix"
cmake -S "$checkout/examples/embed" -B cmake -DCMAKE_PREFIX_PATH="$work/a moved prefix" >/dev/null
cmake --build cmake >/dev/null
cmake/host "$checkout/examples/embed/step.lua" | grep 'the swarm is at 3.0, 4.0'

sed -n '/^```c$/,/^```$/{/```/!p}' "$checkout/docs/embedding.md" >first.c
# shellcheck disable=SC2046
cc first.c -o first $(pkg-config --cflags --libs lunacl)
test "$(./first)" = 5050
printf '#include <lunacl.h>\nint main() { lunacl_preload(luaL_newstate()); }\n' >host.cpp
# shellcheck disable=SC2046
c++ -Wall -Wextra -pedantic -Werror host.cpp -o host-cpp $(pkg-config --cflags --libs lunacl)
./host-cpp

# shellcheck disable=SC2046
cc -Wall -Werror -shared -fPIC "$checkout/examples/fft/fft.c" -o fft.so $(pkg-config --cflags lunacl) $(pkg-config --libs clFFT OpenCL)
LUA_PATH="$prefix/share/lua/$version/?.lua;$prefix/share/lua/$version/?/init.lua" LUA_CPATH="$prefix/lib/lua/$version/?.so;./?.so" \
  "$LUA" "$checkout/examples/fft/spectrum.lua"

make -s -C "$checkout" uninstall PREFIX="$prefix"
test -z "$(find "$prefix" -type f)"

# Without image files, and staged as a package's build would do it.
make -s -C "$checkout" install PREFIX="$prefix" DESTDIR="$work/stage" IMAGE_FILES=0
cp -R "$work/stage$prefix" "$work"
if pkg-config --libs lunacl | grep 'png\|jpeg'; then exit 1; fi
run_host
