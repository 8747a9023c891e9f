/* How wide lanes must be for a job's scores. */
#pragma once

#include "engines/scan/pass.h"

/* What the widths depend on, beside the lengths of the spans. It borrows the scoring. */
struct score_extent {
    const struct scoring *scoring;
    enum alignment_mode mode;
    uint32_t longest_query;
    int64_t highest_score; /* That any query can reach, outside local mode. */
};

struct score_extent score_extent_of(const struct scan_job *job);

/* What is added to every score outside local mode, so that none is negative in spans up to that length. */
int64_t score_bias(const struct score_extent *extent, uint32_t span_length);
/* What lanes must hold to be of use for such spans. */
int64_t score_range_needed(const struct score_extent *extent, uint32_t span_length);
/* The narrowest lanes from `bits` up that do. */
unsigned choose_bits(const struct score_extent *extent, const struct scan_family *family, unsigned bits,
                     uint32_t span_length);
/* Ends the table where its spans have become short enough for narrower lanes. */
void keep_to_wide_spans(const struct score_extent *extent, const struct scan_family *family, struct scan_pass *table);
