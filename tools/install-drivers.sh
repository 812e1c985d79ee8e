#!/bin/sh
# Puts the drivers and the other systems' tools that the specs also run on into a folder: install-drivers.sh FOLDER
# It needs Debian 12 and micromamba, and leaves the system's choice of driver alone.
set -eu

mkdir -p "$1"
folder=$(cd "$1" && pwd)
[ "$(id -u)" -eq 0 ] && as_root= || as_root=sudo

from_conda() {
  name=$1
  shift
  [ -d "$folder/$name" ] || micromamba create -y -q -p "$folder/$name" -c conda-forge "$@"
}
from_conda pocl7 pocl-cpu=7.1
from_conda intel intel-opencl-rt
from_conda remote pocl-remote=6.0 pocl-cpu=6.0
from_conda lua5.5 lua=5.5 luarocks
from_conda zig zig=0.15
from_conda macos --platform osx-arm64 --no-deps libpng libjpeg-turbo libzlib
from_conda windows --platform win-64 --no-deps libpng libjpeg-turbo libzlib

# Without its preloader, Wine now and then fails to start, when the heap lands on an address that it needs.
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
  wine wine64 wine64-preloader gcc-mingw-w64-x86-64-posix cmake \
  oclgrind iproute2 libclc-15 libllvmspirvlib15 libdrm2 libdrm-amdgpu1 libdrm-nouveau2 libdrm-radeon1 libelf1 \
  clang-15 libclang-cpp14 >/dev/null

# Installing a driver would register it, so these are only unpacked.
from_debian() (
  name=$1
  shift
  [ ! -d "$folder/$name" ] || exit 0
  cd "$folder"
  apt-get download -qq "$@" 2>/dev/null
  for package in ./*.deb; do dpkg -x "$package" "$name" && rm "$package"; done
)
from_debian rusticl mesa-opencl-icd
from_debian gpus intel-opencl-icd libigc1 libigdfcl1 libigdgmm12 libopencl-clang14 libllvmspirvlib14 rocm-device-libs
