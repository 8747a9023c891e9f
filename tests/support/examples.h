/* Real sequences from Debian's example packages. */
#pragma once

#include "seq/sequence_set.h"

/* mmseqs2-examples: 20,000 UniProt proteins, and 500 to search for. */
#define EXAMPLE_PROTEINS "/usr/share/doc/mmseqs2/example-data/DB.fasta.gz"
#define EXAMPLE_QUERIES "/usr/share/doc/mmseqs2/example-data/QUERY.fasta.gz"
/* bowtie-examples: Escherichia coli 536. */
#define EXAMPLE_GENOME "/usr/share/doc/bowtie/examples/genomes/NC_008253.fna.gz"

/* For the caller to release. Fails the test if the file cannot be read. */
struct sequence_set *read_sequences(const char *path);
