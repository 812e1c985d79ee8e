#!/bin/sh
# Runs a command on one of the drivers, or the Lua, that `make drivers` installs: on-driver.sh FOLDER NAME COMMAND...
set -eu

[ -d "$1" ] || { echo "run \`make drivers\` first" >&2; exit 2; }
folder=$(cd "$1" && pwd) name=$2
shift 2
echo "== on $name"
case $name in
pocl) ;;
lua5.5) export LUA="$folder/lua5.5/bin/lua" LUA_PATH="$folder/busted/?.lua;$folder/busted/?/init.lua;;" LUA_CPATH=";;" ;;
groups-*) export POCL_MAX_WORK_GROUP_SIZE="${name#groups-}" ;;
two-devices) export POCL_DEVICES="pthread pthread" ;;
pocl7 | intel) export OCL_ICD_VENDORS="$folder/$name/etc/OpenCL/vendors" ;;
pocl7+intel)
  export OCL_ICD_VENDORS="$folder/both"
  mkdir -p "$OCL_ICD_VENDORS"
  cp "$folder"/pocl7/etc/OpenCL/vendors/*.icd "$folder"/intel/etc/OpenCL/vendors/*.icd "$OCL_ICD_VENDORS"
  ;;
rusticl)
  OCL_ICD_VENDORS=$(find "$folder/rusticl" -name libRusticlOpenCL.so.1)
  export OCL_ICD_VENDORS RUSTICL_ENABLE=llvmpipe
  ;;
*) echo "unknown driver '$name'" >&2 && exit 2 ;;
esac
exec "$@"
