#!/bin/sh
# Usage: test_fuzzers.sh [TARGET...]
# Runs the libFuzzer targets, a few seconds each unless FUZZ_SECONDS says otherwise. With FUZZ_KEEP set they go on from
# the corpus of earlier runs. Logs, and any input that fails, are left in build/fuzz/runs/TARGET.
set -eu

make --no-print-directory -s fuzzers
# shellcheck disable=SC2046 # The names hold no spaces.
[ $# -gt 0 ] || set -- $(basename -s .c tests/fuzz/fuzz_*.c | sed 's/^fuzz_//')

write_seeds() { # TARGET FOLDER
    case $1 in
    sequences)
        # The target takes its settings from the last three bytes.
        find tests/data/files -type f | while read -r file; do
            { cat "$file" && printf '@@@'; } >"$2/${file##*/}"
        done
        ;;
    matrices) cp server/score/matrices/EDNAFULL server/score/matrices/PAM30 "$2" ;;
    stored_files)
        # Whole, and without the part of the header that the target fills in.
        for file in tests/data/store-v1/sets/*; do
            cp "$file" "$2"
            { head -c 72 "$file" && tail -c +4097 "$file"; } >"$2/${file##*/}-short"
        done
        ;;
    *)
        number=0
        while IFS= read -r line; do
            number=$((number + 1))
            printf '%b' "$line" >"$2/$number"
        done <"tests/fuzz/seeds/$1.txt"
        ;;
    esac
}

# Brief runs try the same inputs every time. Seed 0 is a random one.
if [ -n "${FUZZ_KEEP:-}" ]; then seed=0 by_time=1; else seed=1 by_time=0; fi

status=0
for target; do
    run=build/fuzz/runs/$target
    [ -n "${FUZZ_KEEP:-}" ] || run=$run-brief
    [ -n "${FUZZ_KEEP:-}" ] || rm -rf "$run"
    mkdir -p "$run/corpus" "$run/seeds"
    write_seeds "$target" "$run/seeds"
    if "build/fuzz/fuzz_$target" -max_total_time="${FUZZ_SECONDS:-3}" -max_len=8192 -timeout=60 -print_final_stats=1 \
        -seed=$seed -entropic_scale_per_exec_time=$by_time -dict=tests/fuzz/words.dict -artifact_prefix="$run/" \
        "$run/corpus" "$run/seeds" >"$run/log" 2>&1; then
        echo "ok - fuzzing $target ($(sed -n 's/^stat::number_of_executed_units: *//p' "$run/log") inputs)"
    else
        tail -n 60 "$run/log"
        echo "not ok - fuzzing $target"
        status=1
    fi
done
exit $status
