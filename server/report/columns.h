/* The columns that a table of alignments can have, with BLAST's names and meanings. */
#pragma once

#include "report/writer.h"

struct column {
    const char *name;
    void (*write)(struct writing *writing, struct row *row, struct bytes *out);
};

/* BLAST's twelve, `std`, come first, in its order. Ends in a NULL name. */
extern const struct column columns[];
#define STANDARD_COLUMNS 12

/* Sets the columns of `output` from names with commas or spaces between. */
MUST_USE bool columns_parse(const char *names, struct output *output, struct error *err);
