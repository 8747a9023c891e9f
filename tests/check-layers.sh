#!/bin/sh
# Includes point down the layers only, and each library stays in its own layer.
set -eu
status=0

forbid() { # PATTERN FOLDER...
    pattern=$1
    shift
    if grep -rnsE --include='*.[ch]' "^#include [\"<]($pattern)" "$@"; then status=1; fi
}

above='api|tests'
for layer in cli cluster jobs store sched kinds report search engines device score seqio seq base; do
    forbid "($above)/" "server/$layer"
    above="$above|$layer"
done
forbid 'microhttpd' server
forbid 'CL/' api server --exclude-dir=device
forbid 'sqlite3' api server --exclude-dir=store
forbid 'hiredis' api server --exclude-dir=cluster
forbid 'jansson|base/fields' server/engines server/device
[ $status -eq 0 ] || echo 'These includes break the layering in docs/architecture.md.' >&2
exit $status
