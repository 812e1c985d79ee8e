#!/bin/sh
# Runs spec files on a build with ASan and UBSan. A finding ends the process, and so fails its spec.
set -eu

flags="-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"
build() {
  "$MAKE" -s -j"$(nproc)" BUILD="$BUILD" CFLAGS="$flags" "$@"
}
build all "$BUILD/spec/host" "$BUILD/spec/faulty.so" "$BUILD/spec/bare.so" "$BUILD/spec/process.so"

export LUA_PATH="$PWD/lua/?.lua;$PWD/lua/?/init.lua;;" LUA_CPATH="$PWD/$BUILD/?.so;;" SPEC_HOST="$BUILD/spec/host"
export ASAN_OPTIONS="detect_leaks=0:allocator_may_return_null=1"
# The C++ library comes early too, or ASan cannot pass on the exceptions of a driver's compiler.
LD_PRELOAD="$(cc -print-file-name=libasan.so) libstdc++.so.6" sh tools/run-specs.sh "$@"
