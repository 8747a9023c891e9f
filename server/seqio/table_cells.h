/* Cuts the lines of a table into cells, and says what a cell looks like. */
#pragma once

#include "seq/letters.h"
#include "seqio/lines.h"

#define TABLE_MOST_COLUMNS 64
#define SPLIT_AT_SPACES ' '

/* Without quotes and outer white space. Empty cells at the end are not counted. */
struct cells {
    size_t count;
    bool has_too_many;
    struct text_view of[TABLE_MOST_COLUMNS];
};

/* `separator` is a tab, a semicolon, a comma or SPLIT_AT_SPACES. Spaces do not split a DNA sequence that is written in
 * groups of three or ten, nor the words of its name. */
void cells_split(struct text_view line, uint8_t separator, enum sequence_type type, struct cells *cells);

/* Without the 5'- and -3' that are written around an oligo. */
struct text_view cell_without_ends(struct text_view cell);

/* True of a sequence with a typing error too, so that it is refused as a sequence and not taken for a name. */
bool cell_resembles_sequence(struct text_view cell, enum sequence_type type);

/* What a cell would say of its column if it were in the header. */
enum heading { HEADING_NONE, HEADING_SUBJECT, HEADING_SEQUENCE, HEADING_FORWARD, HEADING_REVERSE, HEADING_NAME };

enum heading cell_heading(struct text_view cell);
