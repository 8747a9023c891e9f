#!/bin/sh
# Usage: run-one.sh LOGS NAME COMMAND...
# Runs one test program and prints how it went. In the folder LOGS it leaves its output, and its counts of passed, failed
# and skipped tests.
#
# It counts cmocka's lines, and lines that start with "ok ", "not ok " or "skip ". A program that fails without naming a
# test, or has none, counts as one failure.
set -u
name=$2
stem=$1/$(echo "$name" | tr ' /' '--')
shift 2

started=$(date +%s)
timeout 1200 "$@" >"$stem.log" 2>&1 </dev/null
status=$?
times >"$stem.times"
cpu_seconds=$(awk -F '[ms ]+' 'END { printf "%.0f", 60 * ($1 + $3) + $2 + $4 }' "$stem.times")
skips=$(sed -n -e 's/^\[  SKIPPED \] test_/test_/p' -e 's/^skip - //p' "$stem.log" | sort -u)
skipped=$(printf '%s' "$skips" | grep -c .)
passed=$(grep -cE '^(\[       OK \] |ok )' "$stem.log")
failed=$(grep -E '^(\[  FAILED  \] test_|not ok )' "$stem.log" | sort -u | wc -l)
if [ "$failed" -eq 0 ] && { [ $status -ne 0 ] || [ $((passed + skipped)) -eq 0 ]; }; then failed=1; fi
echo "$passed $failed $skipped" >"$stem.counts"

report() {
    if [ "$failed" -gt 0 ]; then
        printf 'FAIL  %-48s exit status %d; the end of %s:\n' "$name" $status "$stem.log"
        tail -n 60 "$stem.log" | cut -c 1-400 | sed 's/^/        | /'
    elif [ "$passed" -gt 0 ]; then
        printf 'ok    %-48s %3d tests %4d s %4d s of CPU\n' "$name" "$passed" $(($(date +%s) - started)) "$cpu_seconds"
    fi
    printf '%s\n' "$skips" | grep . | while IFS= read -r what; do
        printf 'skip  %-48s %s\n' "$name" "$what"
    done
}

# In one write, since other programs end meanwhile.
printf '%s\n' "$(report)"
