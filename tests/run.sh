#!/bin/sh
# Runs every test program, TEST_JOBS at a time, and ends with the lines "N skipped" and "N passed, N failed". `make test`
# builds them first. Each program's output is kept in build/test-logs, and shown if it fails.
set -u

logs=build/test-logs
rm -rf $logs
mkdir -p $logs

export CMOCKA_MESSAGE_OUTPUT=STDOUT
export LSAN_OPTIONS="suppressions=$PWD/tests/leak-suppressions.txt:print_suppressions=0"
# As for the servers; tests/support/server.h gives the reasons.
export ASAN_OPTIONS=use_sigaltstack=0:intercept_tls_get_addr=0
export UBSAN_OPTIONS=print_stacktrace=1

programs=$(printf '%s\n' tests/unit/test_*.c tests/http/test_*.c | sed 's/\.c$//')
kernel_programs=$(grep -l ALIGND_TEST_TINY tests/unit/test_*.c | sed 's/\.c$//')

# A name and a command on each line. The plain programs come first, since they fill the kernel cache for the rest, and
# the short runs last, so that all end together.
list_runs() {
    for program in $programs; do
        echo "${program#tests/} build/$program"
    done
    for script in tests/*/test_*.sh tests/*/test_*.mjs tests/*/test_*.py; do
        echo "${script#tests/} $script"
    done
    for program in $kernel_programs; do
        if grep -qw avx512bw /proc/cpuinfo; then
            echo "'${program#tests/} (AVX2)' env POCL_KERNELLIB_NAME=avx2 ALIGND_TEST_RIGS=cpu build/$program"
        else
            echo "'${program#tests/} (AVX-512)' echo 'skip - this CPU lacks AVX-512'"
        fi
        echo "'${program#tests/} (oclgrind)' sh tests/under-oclgrind.sh build/$program"
    done
    for program in ${THREAD_TESTS:-}; do
        echo "'${program#tests/} (TSan)' build/thread/$program"
    done
    # The sanitizers see only the host's code, which is the same for every width of vector.
    for program in $(echo "$programs" | sort); do
        echo "'${program#tests/} (ASan, UBSan)'" \
            "env ALIGND_TEST_RIGS=${ALIGND_TEST_RIGS:-cpu,gpu-family-on-cpu} build/sanitize/$program"
    done
}

# Each program can use every core, so more than a few at a time gain nothing. One more than cores fills their waits.
cores=$(nproc)
list_runs | xargs -L 1 -P "${TEST_JOBS:-$((cores < 4 ? cores + 1 : 4))}" sh tests/run-one.sh $logs

# A run that left no counts was cut short, and is a failure.
cat $logs/*.counts | awk -v runs="$(list_runs | wc -l)" '
    { passed += $1; failed += $2; skipped += $3 }
    END {
        failed += runs - NR
        printf "%d skipped\n%d passed, %d failed\n", skipped, passed, failed
        exit failed > 0
    }'
