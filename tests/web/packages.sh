#!/bin/sh
# Installs the npm packages of the lock file, unless that has been done since it last changed.
set -eu
cd "$(dirname "$0")"
exec 9<package.json
flock 9
cmp -s package-lock.json node_modules/installed-lock.json && exit
npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >&2
cp package-lock.json node_modules/installed-lock.json
