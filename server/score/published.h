/* The parameters that NCBI BLAST+ has for its scorings. */
#pragma once

#include "score/statistics.h"

/* Goes by the scores among the standard letters, not by a matrix's name. False if BLAST has none for `scoring`. */
bool published_find(const struct scoring *scoring, struct statistics *statistics);
