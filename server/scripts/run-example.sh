#!/bin/sh
# Usage: run-example.sh ALIGND
# Starts the server, stores 20,000 UniProt proteins as the dataset "example", shows one search and keeps serving.
set -eu

proteins=/usr/share/doc/mmseqs2/example-data/DB.fasta.gz
# Human ubiquitin: residues 1 to 76 of UniProt P0CG48.
query=MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG
log=$(dirname "$1")/alignd.log

: >"$log"
"$1" 2>>"$log" &
server=$!
trap 'kill $server 2>/dev/null; wait $server' EXIT
trap 'exit 0' INT TERM

echo 'Starting alignd. The first start compiles the kernels, which takes some seconds.'
url=
until [ -n "$url" ] && curl -sf "$url/readyz" >/dev/null; do
    if ! kill -0 $server 2>/dev/null; then
        cat "$log" >&2
        exit 1
    fi
    sleep 0.2
    url=$(sed -n 's/.*"url":"\([^"]*\)".*/\1/p' "$log" | head -n 1)
done

if ! curl -sf "$url/v1/datasets/example" >/dev/null; then
    echo 'Storing 20,000 UniProt proteins as the dataset "example":'
    curl -sS --fail-with-body -T $proteins "$url/v1/datasets/example"
fi

echo
echo 'The three best hits for human ubiquitin (the columns of BLAST):'
curl -sS --fail-with-body "$url/v1/search?format=tsv" -F target_dataset=example -F top=3 -F query=$query
cat <<TEXT

Try it, with a sequence or with -F query=@your.fasta:
  curl $url/v1/search -F target_dataset=example -F top=3 -F query=$query

The web page is at $url/ and the log in $log. Ctrl-C stops the server.
TEXT
wait $server
