/* Matches near the origins of circular records.
 *
 * The text is scanned as if all its records were linear. The letters around each origin are then copied out, in the
 * order in which they follow each other on the circle, and the same passes scan the copy.
 *
 * From the copy a plain needle takes only what crosses the origin. Whether a general needle matches depends on the
 * letters next to it too, so it takes every start within the margins from the copy, and none of them from the text.
 * Kernels do not know which records are circular, so those margins are copied from linear records as well. */
#pragma once

#include "engines/match/findings.h"
#include "engines/match/matcher.h"

/* No match depends on more letters before its start than this. */
#define MATCH_LOOK_BEHIND 1024

/* The starts at a record's two ends whose matches may depend on what lies past it. Zeros if all records are linear. */
struct margins {
    uint32_t start, end;
};

struct margins match_margins(const struct matcher *matcher);

/* Copies from some records, as the records of a small text. Starts as zeros. */
struct origin_copy {
    struct bytes letters; /* SEQUENCE_SET_SLACK more bytes follow `size`. */
    struct bytes starts;  /* Of each copied range and of the end, as uint64_t. */
    struct bytes ranges;
};

/* What a copy may come to hold. */
uint64_t origin_copy_bytes(const struct matcher *matcher);
/* Replaces the content with what the starts from `*next` towards `end` need, and moves `*next` past those. */
MUST_USE bool origin_copy_fill(struct origin_copy *copy, const struct matcher *matcher, uint64_t *next, uint64_t end,
                               struct error *err);
/* Whether a hit in the copy is a match that the text's own scan left out. If so, fills `row`. */
bool origin_copy_takes(const struct origin_copy *copy, const struct matcher *matcher, struct match_hit hit,
                       struct match_row *row);
void origin_copy_free(struct origin_copy *copy);
