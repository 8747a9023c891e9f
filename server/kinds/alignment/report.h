/* Alignments written out, one at a time: JSON members, BLAST's table, SAM and EMBOSS-style pair text. */
#pragma once

#include "kinds/alignment/inputs.h"
#include "seq/hit.h"

enum report_detail { DETAIL_SCORE, DETAIL_CIGAR, DETAIL_FULL };

struct report {
    const struct alignment_inputs *inputs;
    enum report_detail detail;
    enum alignment_mode mode;
    bool is_search; /* Adds a hit's description, bits and E-value, and counts the E-value over all targets. */
};

/* Appends the next piece of what precedes the rows of a text format, such as SAM's header, and advances `position`,
 * which starts at 0. True once it is whole. */
bool report_write_header(const struct report *report, enum result_format format, uint64_t *position, struct bytes *out);

/* One alignment; for JSON one object, without a comma. `is_primary` marks the best alignment of its query, for SAM.
 * The other formats need its operations, and leave out an empty alignment, or in SAM call its query unmapped. */
void report_write_row(const struct report *report, enum result_format format, const struct alignment *alignment,
                      const uint32_t *operations, bool is_primary, struct bytes *out);

/* What a text format says of a query without any alignment: an unmapped record in SAM, otherwise nothing. */
void report_write_unaligned(const struct report *report, enum result_format format, uint32_t query_index,
                            struct bytes *out);

/* What follows the last row of a text format. */
void report_write_footer(const struct report *report, enum result_format format, struct bytes *out);

/* Readers of BLAST's table need the rows of one target together. Given one query's hits, best first, appends their
 * indexes as uint32_t in that order: the targets by their best hit, and each one's hits best first. */
void report_order_table(const struct hit *hits, size_t count, struct bytes *order);
