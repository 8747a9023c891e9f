/* Reads a family's alignment, in aligned FASTA, A3M, Stockholm or Clustal, as the query of a search. */
#pragma once

#include "base/text_view.h"
#include "seq/msa.h"
#include "seq/sequence_set.h"

#define MSA_MOST_ROWS 1000000

/* Fills the zeroed `msa` with the columns that a profile keeps; free it whether or not this succeeds. Returns a set of
 * one sequence with a letter for each of them, the first row or the consensus, or NULL. docs/profiles.md has the rules.
 * No row may have more than `most_columns`. Errors name the row, and leave `pointer` to the caller. */
struct sequence_set *msa_read(struct text_view text, uint64_t most_columns, struct msa *msa, struct error *err);
