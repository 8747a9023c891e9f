#!/bin/sh
# Usage: under-oclgrind.sh TEST_PROGRAM
# Runs a kernel test's tiny cases on oclgrind, which finds races and overruns in the GPU family's kernels.
set -eu

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
find /usr/lib -name liboclgrind-rt-icd.so | head -n 1 >"$folder/oclgrind.icd"
[ -s "$folder/oclgrind.icd" ] || { echo "skip - oclgrind is not installed" && exit; }

# Optimised, the kernel of edits has funnel shifts of vectors, which oclgrind lacks.
case $1 in *match_sites) export OCLGRIND_BUILD_OPTIONS=-cl-opt-disable ;; esac
OCL_ICD_VENDORS=$folder OCLGRIND_DATA_RACES=1 OCLGRIND_CHECK_API=1 OCLGRIND_LOG=$folder/findings OCLGRIND_MAX_ERRORS=5 \
    ALIGND_TEST_TINY=1 ALIGND_TEST_RIGS=gpu-family-on-cpu "$1"

# oclgrind leaves the exit status alone, whatever it finds. It makes its log at the start, so no log means no oclgrind.
cat "$folder/findings"
[ ! -s "$folder/findings" ]
