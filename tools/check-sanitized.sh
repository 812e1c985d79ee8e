#!/bin/sh
# Runs spec files on a build with ASan, LSan and UBSan, with a very eager collector. A finding ends
# the process, and so fails its spec. Of the drivers, PoCL 7.1 leaks least itself.
set -eu

flags="-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"
"$MAKE" -s -j"$(nproc)" BUILD="$BUILD" CFLAGS="$flags" all "$BUILD/spec/host" \
  "$BUILD/spec/faulty.so" "$BUILD/spec/bare.so" "$BUILD/spec/process.so" "$BUILD/spec/refusing_clblast.so"

# Not LD_PRELOAD, which would reach every other program that the specs start. The driver's C++
# library comes early too, or ASan cannot pass on its compiler's exceptions.
cxx=${OCL_ICD_VENDORS:+${OCL_ICD_VENDORS%/etc/OpenCL/vendors}/lib/}libstdc++.so.6
cat >"$BUILD/lua" <<END
#!/bin/sh
exec ld.so --preload "$(cc -print-file-name=libasan.so) $cxx" "$(command -v "$LUA")" -W -e 'collectgarbage("incremental", 100, 1000)' "\$@"
END
chmod +x "$BUILD/lua"

export LUA="$PWD/$BUILD/lua" LUA_PATH="$PWD/lua/?.lua;$PWD/lua/?/init.lua;;" LUA_CPATH="$PWD/$BUILD/?.so;;"
# Run as a command, ld.so never frees what it made for the preloaded libraries. Nor do the passes of
# PoCL's compiler; its OpenCL objects are not in that namespace, so a leak of one still shows.
printf 'leak:%s\n' '^ld.so$' 'pocl::' >"$BUILD/leaks"
export LSAN_OPTIONS="suppressions=$PWD/$BUILD/leaks:print_suppressions=0"
# LSan crashes on its own guess at the size of a library's thread-local storage.
export ASAN_OPTIONS=allocator_may_return_null=1:intercept_tls_get_addr=0
# So eager a collector makes long lists, and compiling random functions, too slow.
export SPEC_HOST="$BUILD/spec/host" SPEC_SIZES=small SEEDS="${SEEDS:-1-1}"
sh tools/run-specs.sh "$@"
