#!/bin/sh
# run-one.sh counts passes, failures and skips as what they are.
set -u
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
status=0

expect() { # NAME 'PASSED FAILED SKIPPED' FIRST_WORDS_OF_THE_REPORT EXIT_STATUS OUTPUT
    # shellcheck disable=SC2016 # The inner shell expands these.
    report=$(sh tests/run-one.sh "$logs" program sh -c 'printf "%b" "$1"; exit "$0"' "$4" "$5")
    if [ "$(cat "$logs/program.counts")" = "$2" ] && [ "$(echo "$report" | grep -o '^[a-zA-Z]*' | xargs)" = "$3" ]; then
        echo "ok - $1"
    else
        echo "not ok - $1: $(cat "$logs/program.counts")"
        status=1
    fi
}

expect 'passes count' '2 0 0' ok 0 'ok - a\n[       OK ] test_b\n'
expect 'a skip is no pass' '0 0 1' skip 0 'skip - a: no GPU\n'
expect "cmocka's skips count once" '1 0 1' 'ok skip' 0 \
    '[       OK ] test_a\n[  SKIPPED ] test_b\n[  SKIPPED ] 1 test(s), listed below:\n[  SKIPPED ] test_b\n'
expect 'a failure counts once, whatever the exit status' '0 1 0' FAIL 0 '[  FAILED  ] test_a\n[  FAILED  ] test_a\n'
expect 'a crash after a pass or a skip is a failure' '1 1 1' 'FAIL skip' 139 'ok - a\nskip - b\n'
expect 'silence is a failure' '0 1 0' FAIL 0 ''
exit $status
