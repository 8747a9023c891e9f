#!/bin/sh
# Usage: packages.sh GROUP...
# Makes sure that what each group of needs() lists is there. On Debian and Ubuntu it names the missing packages and
# installs them; elsewhere it lists what is missing and fails.
set -eu

is_offered() { # PACKAGE
    apt-cache show "$1" 2>/dev/null | grep -q '^Version'
}

# Each line is a Debian package and a sign that it, or its like, is installed: a program, a header or a file.
# None may bring a service: redis-tools and valkey-tools hold their servers' programs without one, and
# dbus-x11 keeps Chromium from bringing systemd and the system bus.
# Some releases lack those that are marked optional, and the tests that need them are then counted as skipped.
needs() {
    case $1 in
    build) cat <<'LIST' ;;
gcc program cc
binutils program ld
libc6-dev header stdio.h
libmicrohttpd-dev header microhttpd.h
libjansson-dev header jansson.h
libcurl4-openssl-dev header curl/curl.h
zlib1g-dev header zlib.h
liblzma-dev header lzma.h
libbz2-dev header bzlib.h
libzstd-dev header zstd.h
nettle-dev header nettle/sha2.h
libsqlite3-dev header sqlite3.h
libhiredis-dev header hiredis/hiredis.h
ocl-icd-opencl-dev header CL/cl.h
pocl-opencl-icd file /etc/OpenCL/vendors/pocl.icd
LIST
    example) cat <<'LIST' ;;
curl program curl
mmseqs2-examples file /usr/share/doc/mmseqs2/example-data/DB.fasta.gz
LIST
    test) cat <<'LIST' ;;
libcmocka-dev file /usr/include/cmocka.h
oclgrind program oclgrind optional
clang program clang
libclang-rt-dev file /usr/lib/llvm-*/lib/clang/*/lib/linux/libclang_rt.fuzzer-*.a
python3-yaml file /usr/lib/python3/dist-packages/yaml
python3-jsonschema file /usr/lib/python3/dist-packages/jsonschema
python3-biopython file /usr/lib/python3/dist-packages/Bio
samtools program samtools
bcftools program bcftools
snakemake program snakemake
libbio-tools-run-remoteblast-perl file /usr/share/perl5/Bio/Tools/Run/RemoteBlast.pm
ncbi-blast+ program blastp
emboss program primersearch
emboss-test file /usr/share/EMBOSS/test/embl/syn.dat
seqkit program seqkit
hmmer program hmmbuild
hmmer-examples file /usr/share/doc/hmmer/examples/tutorial/globins4.sto
openssl program openssl
promtool program promtool
redis-tools program redis-check-rdb
valkey-tools program valkey-check-rdb optional
bowtie-examples file /usr/share/doc/bowtie/examples/genomes/NC_008253.fna.gz
bowtie2-examples file /usr/share/doc/bowtie2/examples/reference/lambda_virus.fa.gz
chromium program chromium
dbus-x11 program dbus-daemon
nodejs program node
npm program npm
git program git
jq program jq
mandoc program mandoc
docker-compose program docker-compose
LIST
    install) cat <<'LIST' ;;
dpkg-dev program dpkg-shlibdeps
systemd program systemd-analyze
LIST
    debootstrap) echo debootstrap file /usr/sbin/debootstrap ;;
    firefox) echo firefox-esr program firefox-esr ;;
    bench) cat <<'LIST' ;;
libcmocka-dev file /usr/include/cmocka.h
libparasail-dev header parasail.h
bwa program bwa
microbiomeutil-data file /usr/share/microbiomeutil-data/RESOURCES/rRNA16S.gold.fasta
libwfa2-dev file /usr/include/wfa2lib/wavefront/wavefront_align.h
libhyperscan-dev header hs/hs.h
libedlib-dev header edlib.h
emboss program primersearch
seqkit program seqkit
hmmer program jackhmmer
hmmer-examples file /usr/share/doc/hmmer/examples/tutorial/globins4.sto
ncbi-blast+ program psiblast
wrk program wrk
redis-tools program redis-check-rdb
dict-gcide file /usr/share/dictd/gcide.dict.dz
bowtie-examples file /usr/share/doc/bowtie/examples/genomes/NC_008253.fna.gz
LIST
    lint) cat <<'LIST' ;;
clang-format program clang-format
clang-tidy program clang-tidy
shellcheck program shellcheck
python3-flake8 file /usr/lib/python3/dist-packages/flake8
mandoc program mandoc
nodejs program node
npm program npm
LIST
    *) echo "packages.sh: there is no group $1" >&2 && exit 2 ;;
    esac
}

is_present() { # KIND SIGN
    # shellcheck disable=SC2086 # A file's sign may be a pattern.
    case $1 in
    program) command -v "$2" ;;
    header) echo "#include <$2>" | cc -E - ;;
    file) ls -d $2 ;;
    esac >/dev/null 2>&1
}

list_missing() { # GROUP...
    for group; do needs "$group"; done | sort -u | while read -r package kind sign optional; do
        is_present "$kind" "$sign" || { [ -n "$optional" ] && ! is_offered "$package"; } || echo "$package $kind $sign"
    done
}

missing=$(list_missing "$@")
[ -n "$missing" ] || exit 0

if ! command -v apt-get >/dev/null; then
    echo "These are missing. Install them and run make again:" >&2
    echo "$missing" | awk '{ printf "  the %s %s (Debian calls it %s)\n", $2, $3, $1 }' >&2
    exit 1
fi

as_root=
[ "$(id -u)" -eq 0 ] || as_root=sudo
echo "Some packages are missing; asking apt${as_root:+ with sudo} for them." >&2
$as_root apt-get update -qq
packages=$(list_missing "$@" | cut -d ' ' -f 1 | xargs)
echo "Installing: $packages" >&2
# Debian 12 has promtool only in the package of the Prometheus service, so it is taken out of that.
if echo "$packages" | grep -qw promtool && ! is_offered promtool; then
    packages=$(echo "$packages" | sed 's/promtool//')
    folder=$(mktemp -d)
    (cd "$folder" && apt-get download -qq prometheus && dpkg-deb --extract ./*.deb .)
    $as_root install "$folder/usr/bin/promtool" /usr/local/bin
    rm -r "$folder"
fi
# Slim images leave out /usr/share/doc, which holds the example data.
# shellcheck disable=SC2086 # The names hold no spaces.
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --reinstall --no-install-recommends \
    -o DPkg::Lock::Timeout=300 -o 'DPkg::Options::=--path-include=/usr/share/doc/*' $packages >/dev/null
