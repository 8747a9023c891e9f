/* One hit with its two sequences, and what the formats work out from it. */
#pragma once

#include "report/report.h"

struct row_sequence {
    const char *id; /* Its description follows its NUL. */
    uint64_t length;
};

static inline const char *row_description(const struct row_sequence *sequence)
{
    return sequence->id + strlen(sequence->id) + 1;
}

/* The aligned ranges, without gaps, as the CIGAR reads them. */
struct row_letters {
    const uint8_t *query, *target;
};

/* Starts as zeros but for `report`, and is used for one hit after another. */
struct row {
    const struct report *report;
    const struct hit *hit;
    const uint32_t *operations;
    struct row_sequence query, target;
    bool is_primary;                /* The best of its query. */
    struct alignment_counts counts; /* Of a traced hit. */

    bool has_letters;
    struct row_letters letters;
    struct bytes scratch; /* Once this has failed, nothing written from the row can be trusted. */
};

void row_load(struct row *row, const struct hit_group *group, size_t index);
void row_clear(struct row *row);

/* From 1 and inclusive, on the forward strand. Both are 0 for a range without letters. */
struct positions {
    uint64_t start, end;
};

struct positions row_query_positions(const struct row *row);
struct positions row_target_positions(const struct row *row);

/* NULL without memory. */
const struct row_letters *row_letters(struct row *row);

enum alignment_line { LINE_QUERY, LINE_MIDDLE, LINE_TARGET };

/* Appends one line of the alignment's picture, a character for each column. */
void row_write_line(struct row *row, enum alignment_line line, struct bytes *out);

/* The only gap of a hit under LAYOUT_SINGLE_GAP. */
struct single_gap {
    uint64_t length, position; /* `position` pairs come before it. */
    bool is_in_text;
};

struct single_gap row_single_gap(const struct row *row);
