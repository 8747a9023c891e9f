#!/bin/sh
# Usage: fit-context.sh BUILD >context_weights.inc
# Fits the network of server/score/context.c to the alignments of some 18,000 families in Swiss-Prot. No classification
# of proteins is read. The search takes three minutes on an H100, and two hours on one core.
#
# It needs Debian's metastudent-data (for its copy of Swiss-Prot), ncbi-blast+, mmseqs2 and python3-numpy.
set -eu

build=$(realpath "$1")
here=$(realpath "$(dirname "$0")")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

blastdbcmd -db "${SWISS_PROT:-/usr/share/metastudent-data/dataset_201401/BPO/goasp.fasta}" -entry all -outfmt %s |
    awk 'length >= 50 && length <= 800 { print ">" NR "\n" $0 }' >all.fa
mmseqs easy-linclust all.fa distinct tmp --min-seq-id 0.6 -c 0.8 -v 1 >&2
mmseqs easy-cluster distinct_rep_seq.fasta families tmp --min-seq-id 0.2 -c 0.6 -s 3 --cluster-steps 2 -v 1 >&2

# The targets are up to 12 of each cluster. The queries are one of each, but only some of those that stand alone.
awk 'NR == FNR { if (/^>/) id = substr($1, 2); else letters[id] = $0; next }
     ++size[$1] <= 12 { print ">" $2 "\n" letters[$2] >"targets.fa" }
     END {
         for (id in size)
             if (length(letters[id]) <= 600 && (size[id] > 1 || id % 10 < 3))
                 print ">" id "\t" letters[id]
     }' all.fa families_cluster.tsv | shuf --random-source=all.fa | tr '\t' '\n' >queries.fa

"$build/alignd" run search queries.fa targets.fa --iterations 3 --max-evalue 0.001 --max-targets 250 --hits-per-target 1 \
    --max-cells 9000000000000000 --max-result-rows 10000000 --columns 'qseqid sseqid qstart sstart cigar' >hits.tsv
"$build/tests/fitting/sample_columns" all.fa <hits.tsv >samples
"$here/fit_context.py" samples
