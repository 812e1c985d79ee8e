#!/bin/sh
# Runs spec files on a build with ASan, LSan and UBSan, with a very eager collector. A finding ends
# the process, and so fails its spec. Use PoCL 7.1, the driver with the fewest leaks of its own.
set -eu

flags="-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"
"$MAKE" -s -j"$(nproc)" BUILD="$BUILD" CFLAGS="$flags" all "$BUILD/spec/host" \
  "$BUILD/spec/faulty.so" "$BUILD/spec/bare.so" "$BUILD/spec/process.so" "$BUILD/spec/refusing_clblast.so"

# Preload through ld.so, because LD_PRELOAD would reach every other program that the specs start.
# The driver's C++ library is preloaded too, or ASan cannot forward the exceptions of its compiler.
cxx=${OCL_ICD_VENDORS:+${OCL_ICD_VENDORS%/etc/OpenCL/vendors}/lib/}libstdc++.so.6
cat >"$BUILD/lua" <<END
#!/bin/sh
exec ld.so --preload "$(cc -print-file-name=libasan.so) $cxx" "$(command -v "$LUA")" -W -e 'collectgarbage("incremental", os.getenv "GC_PAUSE", 1000)' "\$@"
END
chmod +x "$BUILD/lua"

export LUA="$PWD/$BUILD/lua" LUA_PATH="$PWD/lua/?.lua;$PWD/lua/?/init.lua;;" LUA_CPATH="$PWD/$BUILD/?.so;;"
# Ignore two leaks that are not ours: what ld.so allocates for the preloaded libraries, and the passes
# of PoCL's compiler. OpenCL objects are outside the pocl:: namespace, so a leak of one still shows.
printf 'leak:%s\n' '^ld.so$' 'pocl::' >"$BUILD/leaks"
export LSAN_OPTIONS="suppressions=$PWD/$BUILD/leaks:print_suppressions=0"
# LSan crashes on its own guess at the size of a library's thread-local storage.
export ASAN_OPTIONS=allocator_may_return_null=1:intercept_tls_get_addr=0
# With this collector, long lists and compiling many random functions would be too slow.
export SPEC_HOST="$BUILD/spec/host" SPEC_SIZES=small SEEDS="${SEEDS:-1-1}"

# A pause of 100 makes the collector run a whole cycle at nearly every allocation, which exposes any object
# that C code has left unanchored. That is very slow, so it is for the specs of the C core.
core= others= status=0
for file; do
  case $file in
  spec/base/* | spec/graph/* | spec/memory/* | spec/runtime/* | spec/types/* | spec/embedding_spec.lua | \
    */array_spec.lua | */kernel_spec.lua | */program_spec.lua | */select_spec.lua) core="$core $file" ;;
  *) others="$others $file" ;;
  esac
done
# shellcheck disable=SC2086 # these are lists of files
[ -z "$core" ] || GC_PAUSE=100 sh tools/run-specs.sh $core || status=1
# shellcheck disable=SC2086
[ -z "$others" ] || GC_PAUSE=104 sh tools/run-specs.sh $others || status=1
exit $status
