/* A stretch of a target, as the formats of match and pcr write it. On a circle it may run on across the origin. */
#pragma once

#include "base/text_view.h"
#include "engines/match/positions.h"

struct locus {
    const char *target;
    uint64_t target_index, target_length;
    uint64_t start, length; /* `start` counts from 0 in the record. */
    bool is_reverse;
};

/* `position` is among all letters of the set. */
struct locus locus_at(const struct sequence_set *set, uint64_t position, uint64_t length, bool is_reverse);

/* Counts from 1. Across the origin it is less than the start. */
static inline uint64_t locus_end(const struct locus *locus)
{
    const uint64_t end = locus->start + locus->length;

    return end > locus->target_length ? end - locus->target_length : end;
}

void write_number(struct bytes *out, const char *before, uint64_t number);
/* Opens an object, with the members from `target` to `strand`. */
void locus_write_json(const struct locus *locus, struct bytes *out);
/* The cells `target`, `start`, `end` and `strand`. */
void locus_write_tsv(const struct locus *locus, struct bytes *out);
/* A line, or across the origin two. */
void locus_write_bed(const struct locus *locus, struct text_view name, uint64_t score, struct bytes *out);
