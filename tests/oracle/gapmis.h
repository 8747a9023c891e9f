/* The plain reference for single-gap alignment: every candidate of the definition, each added up from its start. */
#pragma once

#include "score/scoring.h"

struct oracle_gapmis {
    int64_t score; /* Scaled. */
    size_t gap_length, gap_position, mismatches;
    const char *gap_in; /* "text", "pattern" or NULL. */
};

/* `pattern` is no longer than `text`. */
struct oracle_gapmis oracle_gapmis(const struct scoring *scoring, const char *pattern, const char *text,
                                   uint64_t max_gap);

/* The CIGAR of that answer, for the caller to free. */
char *oracle_gapmis_cigar(const struct scoring *scoring, const char *pattern, const char *text,
                          const struct oracle_gapmis *answer);
