/* Picks one query's hits out of its candidates, exactly as one sweep over each whole target would.
 *
 * Each further hit is the best in what earlier ones left uncovered on its strand. The selection holds pieces of
 * targets and goes in rounds: the caller aligns every open piece; alignments that nothing better can overlap become
 * hits; and the pieces that they touch are cut around them and open again. */
#pragma once

#include "kinds/search/candidates.h"

struct piece {
    uint32_t begin, end;
    bool is_open;    /* Then `best` holds only the indexes, the strand, and bounds on its score and its end. */
    bool is_leading; /* The best candidate on its strand of its target. */
    struct alignment best;
};

/* Starts as { 0 }. */
struct selection {
    struct bytes pieces;     /* struct piece */
    struct bytes hits;       /* struct alignment */
    int32_t least_scores[2]; /* For each strand. */
};

/* `candidates` come best first. */
MUST_USE bool selection_begin(struct selection *selection, const struct search_task *task,
                              const struct candidate *candidates, size_t count, struct error *err);
/* Ends a round, once no piece is open. When no piece is left, `hits` is the result, in its order. */
MUST_USE bool selection_advance(struct selection *selection, const struct search_task *task, struct error *err);
void selection_clear(struct selection *selection);
