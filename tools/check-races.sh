#!/bin/sh
# Runs spec files under Oclgrind, at small sizes, and fails on any race or access out of bounds.
set -eu

library=${OCLGRIND_ICD:-$(dpkg -L oclgrind liboclgrind-21.10 2>/dev/null | grep 'liboclgrind-rt-icd\.so$' | head -n 1)}
[ -n "$library" ] || { echo "Oclgrind not found: install it, or set OCLGRIND_ICD to its liboclgrind-rt-icd.so" >&2; exit 2; }
findings=$(mktemp)
trap 'rm -f "$findings"' EXIT

# Oclgrind exits with 0 whatever it finds. Each process would empty a log file, so they share a pipe.
export OCL_ICD_VENDORS="$library" OCLGRIND_DATA_RACES=1 OCLGRIND_LOG=/dev/fd/8 SPEC_SIZES=small
{ { sh tools/run-specs.sh "$@" 8>&1 >&9 || echo "a spec failed under Oclgrind"; } | cat >"$findings"; } 9>&1
head -n 60 "$findings"
[ ! -s "$findings" ]
