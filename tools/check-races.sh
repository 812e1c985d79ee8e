#!/bin/sh
# Runs spec files under Oclgrind, at small sizes, and fails on any race or access out of bounds.
set -eu

library=${OCLGRIND_ICD:-$(dpkg -L oclgrind liboclgrind-21.10 2>/dev/null | grep 'liboclgrind-rt-icd\.so$' | head -n 1)}
[ -n "$library" ] || { echo "Oclgrind not found: install it, or set OCLGRIND_ICD to its liboclgrind-rt-icd.so" >&2; exit 2; }
findings=$(mktemp -d)
trap 'rm -rf "$findings"' EXIT

# Each process empties its log, and Oclgrind exits with 0 whatever it finds.
for file; do
  log=$findings/$(basename "$file")
  OCL_ICD_VENDORS=$library OCLGRIND_DATA_RACES=1 OCLGRIND_LOG=$log SPEC_SIZES=small sh tools/run-specs.sh "$file"
  if [ -s "$log" ]; then
    head -n 60 "$log"
    echo "Oclgrind found faults in $file"
    exit 1
  fi
done
