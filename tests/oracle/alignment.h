/* The plain reference for pairwise alignment: Gotoh's recurrence in 64 bits, sharing no code with the kernels. */
#pragma once

#include "engines/pairs/pairs.h"

/* The score, query_end and target_end of the best alignment, in memory that grows with the query alone. */
struct alignment oracle_find_end(const struct scoring *scoring, const struct pair *pair);

/* Appends the best alignment to `list` and returns it. It holds 24 bytes for every cell up to the alignment's end.
 *
 * Of equal ends it takes the smallest in the target, then in the query. Of equal paths from there it takes the first
 * in the order stop, pair, deletion, insertion, at each step backwards. */
struct alignment *oracle_align(const struct scoring *scoring, const struct pair *pair, struct alignment_list *list);

/* An alignment's operations as text, for the caller to free. */
char *oracle_cigar(const struct alignment_list *list, const struct alignment *alignment);

/* Scores `cigar` against the letters of `pair` over the ranges of `alignment`. Returns NULL if it covers exactly those
 * ranges, the mode allows them, each `=` and `X` is right and it earns the alignment's score; else what is wrong. */
const char *oracle_check_cigar(const struct scoring *scoring, const struct pair *pair,
                               const struct alignment *alignment, const char *cigar);
