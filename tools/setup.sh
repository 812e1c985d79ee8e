#!/bin/sh
# Installs what lunacl needs to build, run and test on Debian or Ubuntu, and lists it elsewhere.
set -eu

case $(uname -s) in
Darwin)
  cat <<'NEEDS'
On macOS, OpenCL and BLAS come with the system. Install the rest with Homebrew:
  to build   brew install pkgconf lua opencl-headers libpng jpeg-turbo libtiff libzip
  for FFT    put VkFFT 1.2's vkFFT.h where the compiler finds it
  for rocks  brew install luarocks
  to test    brew install coreutils numpy scipy pillow; pip install mpmath tifffile; luarocks install busted
NEEDS
  exit 0
  ;;
MINGW* | MSYS*)
  cat <<'NEEDS'
On Windows, OpenCL comes with your GPU's driver. Install the rest in MSYS2's UCRT64 shell:
  to build   pacman -S make diffutils mingw-w64-ucrt-x86_64-{gcc,pkgconf,lua,opencl-headers,libpng,libjpeg-turbo,libtiff,libzip}
  for FFT    put VkFFT 1.2's vkFFT.h where the compiler finds it
  for speed  pacman -S mingw-w64-ucrt-x86_64-{openblas,clblast}
  for rocks  pacman -S mingw-w64-ucrt-x86_64-lua-luarocks
NEEDS
  exit 0
  ;;
esac

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
  cat <<'NEEDS'
make setup installs packages only on Debian and Ubuntu. On this system, install:
  to build   a C11 compiler, pkg-config, Lua 5.4 or 5.5 and its headers, and the OpenCL headers
  optional   libpng, libjpeg-turbo, libtiff 4.5 and libzip with their headers, VkFFT 1.2, and OpenBLAS
  to run     an OpenCL ICD loader, and a driver (PoCL runs on any CPU); CLBlast speeds up matmul on a GPU
  to test    busted for that Lua, and Python 3 with NumPy, SciPy, Pillow, mpmath and tifffile
If Lua is not called lua5.4, pass LUA=... to make.
NEEDS
  exit 0
fi

missing=
need() {
  for package; do
    dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null | grep -qx installed ||
      missing="$missing $package"
  done
}

install_missing() {
  [ -n "$missing" ] || return 0
  as_root=
  [ "$(id -u)" -eq 0 ] || as_root=sudo
  echo "installing:$missing"
  $as_root apt-get update -qq
  # shellcheck disable=SC2086 # one word per package
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
  missing=
}

need gcc libc6-dev pkg-config lua5.4 liblua5.4-dev opencl-c-headers ocl-icd-libopencl1 clinfo \
  libpng-dev libjpeg-dev libtiff-dev libzip-dev libvkfft-dev libclblast1 libopenblas0-pthread \
  ocl-icd-opencl-dev lua-busted python3-numpy python3-scipy python3-pil python3-mpmath python3-tifffile
install_missing

if ! clinfo --list 2>/dev/null | grep -q 'Device #'; then
  need pocl-opencl-icd
  install_missing
fi
