#!/bin/sh
# Makes a Debian package of what `make install` put in STAGE/debian/alignd.
# Usage: deb.sh STAGE VERSION OUTPUT_FOLDER
set -eu
stage=$1 version=$2 output=$3
root=$stage/debian/alignd
here=$(dirname "$0")
umask 022

strip --remove-section=.comment --remove-section=.note "$root"/usr/bin/*
gzip -9n "$root"/usr/share/man/man1/*
install -D -m 644 "$here/debian/default" "$root/etc/default/alignd"
install -D -m 755 -t "$root/DEBIAN" "$here/debian/postinst" "$here/debian/prerm" "$here/debian/postrm"
echo /etc/default/alignd >"$root/DEBIAN/conffiles"
(cd "$root" && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)

# dpkg-shlibdeps reads nothing from this file, but will not run without it.
: >"$stage/debian/control"
libraries=$(cd "$stage" && dpkg-shlibdeps -O debian/alignd/usr/bin/*)

cat >"$root/DEBIAN/control" <<END
Package: alignd
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBFULLNAME:-Local build} <${DEBEMAIL:-root@localhost}>
Installed-Size: $(du -sk "$root" | cut -f1)
Depends: ${libraries#shlibs:Depends=}, pocl-opencl-icd | opencl-icd
Section: science
Priority: optional
Description: exact sequence alignment and pattern matching over HTTP
 The alignd server aligns, searches and matches DNA and protein sequences
 with OpenCL, on CPUs and GPUs, and has a web page built in. alignctl is its
 command-line client.
END
dpkg-deb --root-owner-group --build "$root" "$output"
