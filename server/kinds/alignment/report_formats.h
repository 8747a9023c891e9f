/* What report.c and the files of its formats share. */
#pragma once

#include "kinds/alignment/report.h"

struct report_row {
    const struct report *report;
    const struct alignment *alignment;
    const uint32_t *operations;
    const struct sequence_set *queries, *targets;
};

/* From 1 and inclusive, on the forward strand. Both are 0 for a range without letters. */
struct positions {
    uint64_t start, end;
};

struct positions report_query_positions(const struct report_row *row);
struct positions report_target_positions(const struct report_row *row);

/* False when the scoring or the mode has no statistics. */
bool report_significance(const struct report_row *row, double *bits, double *evalue);

/* The query's letter at `position` on the aligned strand. */
uint8_t report_query_letter(const struct report_row *row, uint64_t position);

enum alignment_line { LINE_QUERY, LINE_MIDDLE, LINE_TARGET };

/* Appends one line of the alignment's picture, a character for each column. */
void report_write_line(const struct report_row *row, enum alignment_line line, struct bytes *out);

void report_write_json(const struct report_row *row, struct bytes *out);
void report_write_tabular(const struct report_row *row, struct bytes *out);

bool report_write_sam_header(const struct report *report, uint64_t *position, struct bytes *out);
void report_write_sam(const struct report_row *row, bool is_primary, struct bytes *out);
void report_write_sam_unmapped(const struct report *report, uint32_t query_index, struct bytes *out);

void report_write_pair_header(struct bytes *out);
void report_write_pair(const struct report_row *row, struct bytes *out);
void report_write_pair_footer(struct bytes *out);
