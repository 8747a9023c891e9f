/* Patterns for sequences in PROSITE's syntax, such as N-{P}-[ST]-x(2,4). Plain letters are its simplest case. */
#pragma once

#include "base/text_view.h"
#include "engines/match/needles.h"
#include "seq/letters.h"

/* Starts as zeros, and serves any number of patterns in turn. */
struct motif {
    struct needle_source source; /* It borrows the pattern's text or the bytes below. */
    uint32_t shortest;
    uint32_t head, tail; /* The letters before the first optional one, and after the last. */
    bool is_plain;       /* Each letter stands for itself, or in DNA for its IUPAC code, and there is no anchor. */
    struct bytes letters, classes, elements;
};

/* A pattern for a text is always plain. Errors name the column. */
MUST_USE bool motif_read(struct motif *motif, struct text_view pattern, enum sequence_type type, uint64_t most_letters,
                         struct error *err);
/* Refuses the motif just read if it rules out so few starts that looking for it would explode. */
MUST_USE bool motif_check_effort(const struct motif *motif, enum sequence_type type, uint32_t most_mismatches,
                                 unsigned strands, struct error *err);
void motif_free(struct motif *motif);
