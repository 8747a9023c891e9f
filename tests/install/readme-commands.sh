#!/bin/sh
# Runs the README's `make run` and `make test`, and requires that they leave no service enabled and nothing running.
# fresh-debian.sh runs it in a new system, where every process is its own.
set -eu

enabled_services() {
    find /etc/rc2.d /etc/systemd/system/multi-user.target.wants -type l 2>/dev/null | sort
}

before=$(enabled_services)
mkdir -p build
log=build/make-run.log
: >$log
setsid make run >$log 2>&1 &
run=$!
until grep -q 'Ctrl-C stops the server' $log; do
    kill -0 $run 2>/dev/null || { cat $log && echo "make run ended early" && exit 1; }
    sleep 1
done
kill -TERM -$run
wait $run || true
cat $log
grep -q '^query1.*G7LI77' $log || { echo "make run did not show the README's hit" && exit 1; }

make test

[ "$(enabled_services)" = "$before" ] || { printf 'These services are now enabled:\n%s\n' "$(enabled_services)" && exit 1; }
sleep 1
for process in /proc/[0-9]*; do
    # A process that has ended has no command line.
    if [ "$process" != /proc/1 ] && [ "$process" != /proc/$$ ] && grep -qs . "$process/cmdline"; then
        echo "This still runs: $(tr '\0' ' ' <"$process/cmdline")" && exit 1
    fi
done
echo "Both commands pass, and leave no service behind."
