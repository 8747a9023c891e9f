#!/bin/sh
# Runs every test program, and ends with the line "N passed, N failed". `make test` builds them first.
# Each program's output is kept in build/test-logs, and shown if it fails.
set -u

logs=build/test-logs
passed=0
failed=0
rm -rf $logs
mkdir -p $logs

export CMOCKA_MESSAGE_OUTPUT=STDOUT
export LSAN_OPTIONS="suppressions=$PWD/tests/leak-suppressions.txt:print_suppressions=0"
# As for the servers; tests/support/server.h gives the reasons.
export ASAN_OPTIONS=use_sigaltstack=0:intercept_tls_get_addr=0
export UBSAN_OPTIONS=print_stacktrace=1

# Counts cmocka's lines and those of scripts. A program that fails without naming a test, or runs none, counts as one.
run() { # NAME COMMAND...
    name=$1
    log=$logs/$(echo "$name" | tr ' /' '--').log
    shift
    started=$(date +%s)
    timeout 1200 "$@" >"$log" 2>&1 </dev/null
    status=$?
    good=$(grep -cE '^(\[       OK \] |ok )' "$log")
    bad=$(grep -E '^(\[  FAILED  \] test_|not ok )' "$log" | sort -u | wc -l)
    if [ "$bad" -eq 0 ] && { [ $status -ne 0 ] || [ "$good" -eq 0 ]; }; then bad=1; fi
    passed=$((passed + good))
    failed=$((failed + bad))
    if [ "$bad" -eq 0 ]; then
        printf 'ok    %-44s %3d tests %4d s\n' "$name" "$good" $(($(date +%s) - started))
        grep -E 'NOT RUN|SKIPPED' "$log" | sort -u | sed 's/^/        /'
    else
        printf 'FAIL  %-44s exit status %d; the end of %s:\n' "$name" $status "$log"
        tail -n 60 "$log" | cut -c 1-400 | sed 's/^/        | /'
    fi
}

programs=$(printf '%s\n' tests/unit/test_*.c tests/http/test_*.c | sed 's/\.c$//')
kernel_programs=$(grep -l ALIGND_TEST_TINY tests/unit/test_*.c | sed 's/\.c$//')

for program in $programs; do
    run "${program#tests/}" "build/$program"
done
for program in $programs; do
    # The sanitizers see only the host's code, which is the same for every width of vector.
    run "${program#tests/} (ASan, UBSan)" env ALIGND_TEST_RIGS="${ALIGND_TEST_RIGS:-cpu,gpu-family-on-cpu}" "build/sanitize/$program"
done
for program in ${THREAD_TESTS:-}; do
    run "${program#tests/} (TSan)" "build/thread/$program"
done
grep -qw avx512bw /proc/cpuinfo || echo "NOT RUN: the AVX-512 kernels, since this CPU lacks AVX-512"
for program in $kernel_programs; do
    if grep -qw avx512bw /proc/cpuinfo; then
        run "${program#tests/} (AVX2)" env POCL_KERNELLIB_NAME=avx2 ALIGND_TEST_RIGS=cpu "build/$program"
    fi
    run "${program#tests/} (oclgrind)" sh tests/under-oclgrind.sh "build/$program"
done
for script in tests/*/test_*.sh tests/*/test_*.py tests/*/test_*.mjs; do
    run "${script#tests/}" "$script"
done

echo "$passed passed, $failed failed"
[ $failed -eq 0 ]
