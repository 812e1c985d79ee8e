#!/bin/sh
# Builds and runs the CUB peer: cub.sh SIZE ROW...
set -eu
command -v nvcc >/dev/null || { echo "skipped a peer: CUB needs nvcc"; exit 0; }
folder=$(dirname "$0")
program=$folder/../build/cub-bench
[ -x "$program" ] && [ -z "$(find "$folder/cub.cu" -newer "$program")" ] ||
  nvcc -O3 -std=c++17 -arch=native "$folder/cub.cu" -o "$program"
exec "$program" "$@"
