/* One hit with its two sequences, and what the formats work out from it. */
#pragma once

#include "report/targets.h"

/* The aligned ranges, without gaps, as the CIGAR reads them: on the aligned strand, and translated. */
struct row_letters {
    const uint8_t *query, *target;
};

/* Starts as zeros but for `report`, and is used for one hit after another. */
struct row {
    const struct report *report;
    const struct hit *hit;
    const uint32_t *operations;
    struct named_sequence query, target;
    bool is_primary;                /* The best of its query. */
    bool is_later_part;             /* Of a hit that was split at the origin. */
    struct alignment_counts counts; /* Of a traced hit. */

    bool has_letters;
    struct row_letters letters;
    struct bytes query_scratch, target_scratch, base_scratch;
    bool has_failed; /* For lack of memory, so that nothing written from the row can be trusted. */
};

void row_load(struct row *row, const struct hit_group *group, size_t index);
void row_clear(struct row *row);

/* From 1 and inclusive, on the forward strand. Both are 0 for a range without letters. A translated side
 * counts bases, and across the origin of a circular target `end` is past its length. */
struct positions {
    uint64_t start, end;
};

struct positions row_query_positions(const struct row *row);
struct positions row_target_positions(const struct row *row);

/* Whether the two sides align on opposite strands. */
static inline bool row_is_reverse(const struct row *row)
{
    return row->hit->alignment.is_reverse || (row->hit->query_frame < 0) != (row->hit->target_frame < 0);
}

/* These two are NULL without memory, and last until the next row. */
const struct row_letters *row_letters(struct row *row);
/* Those at row_target_positions(), as they were given. */
const uint8_t *row_target_letters(struct row *row);

/* Identities, and other pairs that score above zero. */
uint64_t row_positives(struct row *row);

enum alignment_line { LINE_QUERY, LINE_MIDDLE, LINE_TARGET };

/* Appends one line of the alignment's picture, a character for each column. */
void row_write_line(struct row *row, enum alignment_line line, struct bytes *out);

/* Visits the row, or if it passes the origin of a circular target, a row for each stretch between such passes. The row
 * must be loaded anew afterwards. Its target is not translated. */
void row_visit_parts(struct row *row, void (*visit)(void *context, struct row *part), void *context);

void letters_reverse_complement(const uint8_t *letters, size_t count, bool as_rna, uint8_t *out);

/* The only gap of a hit under LAYOUT_SINGLE_GAP. */
struct single_gap {
    uint64_t length, position; /* `position` pairs come before it. */
    bool is_in_text;
};

struct single_gap row_single_gap(const struct row *row);
