/* A hit as BLAST+ presents it. There a DNA query reads forward, and it is the target that is reversed. */
#pragma once

#include "report/row.h"

/* The release whose formats these are. Readers parse the number. */
#define BLAST_VERSION "2.12.0+"
#define BLAST_REFERENCE "Made by alignd " ALIGND_VERSION ", by exact alignment, in the format of BLAST+."

/* The refuse() of its reports. */
const char *blast_refuse(const struct report *report);

/* "blastp", "blastn", "blastx", "tblastn" or "tblastx". */
const char *blast_program(const struct report *report);

/* On the minus strand `start` is the greater. */
struct positions blast_query_range(const struct row *row);
struct positions blast_target_range(const struct row *row);

/* 1 or -1 for DNA that is not translated, and 0 for protein. */
int blast_query_frame(const struct row *row);
int blast_target_frame(const struct row *row);

/* In capitals, with T for U in DNA. The middle line of protein has the letter of an identity and + for a positive. */
void blast_write_line(struct row *row, enum alignment_line line, struct bytes *out);

/* The accession in an id of NCBI's form, as in sp|P69905.2|HBA_HUMAN or NP_000509.1; any other id whole. */
void blast_write_accession(const char *id, bool with_version, struct bytes *out);
