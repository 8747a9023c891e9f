#!/bin/sh
# Usage: fresh-debian.sh SUITE ROOT [COMMAND...]
# Makes a minimal Debian in the folder ROOT, unless it is there already, copies this tree into it, and runs the README's
# two commands there, or else COMMAND. It needs root. Nothing that starts or is mounted inside outlives it.
set -eu
suite=$1 root=$2
shift 2
[ "$(id -u)" -eq 0 ] || { echo "fresh-debian.sh: debootstrap and chroot need root; use sudo" >&2 && exit 1; }

[ -e "$root/usr/bin/make" ] || debootstrap --variant=minbase --include=make,ca-certificates "$suite" "$root"

# The network is the host's, so its names and the authorities that it trusts must be too.
cp -L /etc/hosts /etc/resolv.conf "$root/etc/"
[ ! -d /usr/local/share/ca-certificates ] || cp -RL /usr/local/share/ca-certificates "$root/usr/local/share/"
chroot "$root" update-ca-certificates >/dev/null

# What is built stays from an earlier run.
mkdir -p "$root/alignd"
find "$root/alignd" -mindepth 1 -maxdepth 1 ! -name build -exec rm -rf {} +
tar --create --exclude=./build --exclude=./.git --exclude=node_modules . | tar --extract --no-same-owner -C "$root/alignd"

[ $# -gt 0 ] || set -- sh tests/install/readme-commands.sh
# shellcheck disable=SC2016 # The inner shell expands these.
exec unshare --mount --pid --fork --kill-child sh -ec '
    mount -t proc proc "$0/proc"
    mount --rbind /sys "$0/sys"
    mount --rbind /dev "$0/dev"
    mount --rbind "$0" "$0"
    chroot "$0" env -i -C /alignd HOME=/root PATH=/usr/local/bin:/usr/sbin:/usr/bin LANG=C.UTF-8 \
        TEST_JOBS="${TEST_JOBS:-}" NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt "$@"' "$root" "$@"
