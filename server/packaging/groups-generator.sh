#!/bin/sh
# A systemd generator: gives alignd.service those groups of the GPUs' device files that this system has. A unit that
# names a missing group does not start.
set -eu
groups=$(grep -E '^(video|render):' /etc/group | cut -d : -f 1 | tr '\n' ' ')
[ -n "$groups" ] || exit 0
mkdir -p "$1/alignd.service.d"
printf '[Service]\nSupplementaryGroups=%s\n' "$groups" >"$1/alignd.service.d/groups.conf"
