/* A job's result is stored in one of two ways. Alignments are kept once, as hits, and written out when they are asked
 * for. Any other result is kept as the text of each of its formats. */
#pragma once

#include <stdio.h>

#include "report/formats.h"

#define HITS_DOCUMENT "hits"

struct document_name {
    char text[32];
};

/* Store version 1 did not compress. */
static inline struct document_name text_document_name(enum result_format format, bool is_compressed)
{
    struct document_name name;

    snprintf(name.text, sizeof name.text, "result.%s%s", format_names[format], is_compressed ? ".zst" : "");
    return name;
}
