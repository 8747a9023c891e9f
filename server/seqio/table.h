/* Lists of patterns or primers as people type them, or save them from a spreadsheet.
 *
 * The separator, a title, a header, and which columns hold the sequences and the name are all told from the content;
 * docs/sequences.md says how. What could be read in two ways is refused. */
#pragma once

#include "base/text_view.h"
#include "base/warnings.h"
#include "seq/letters.h"

#define TABLE_MOST_SEQUENCES 2

/* Points into the table's text. The name may be empty. The sequences' letters are unchecked, and may have spaces. */
struct table_row {
    uint64_t line;
    struct text_view name, sequences[TABLE_MOST_SEQUENCES];
};

struct table_options {
    enum sequence_type type; /* DNA or protein. */
    size_t sequence_count;   /* In each row: 1, or 2 for a forward and a reverse primer. */
    bool (*take_row)(void *context, const struct table_row *row, struct error *err);
    void *context;
};

/* Errors leave `pointer` to the caller. */
MUST_USE bool table_read(struct text_view text, const struct table_options *options, struct warnings *warnings,
                         struct error *err);

/* Whether a pattern has the marks of PROSITE's syntax, as in N-{P}-[ST]-x(2,4). */
bool pattern_has_motif_marks(struct text_view pattern);
