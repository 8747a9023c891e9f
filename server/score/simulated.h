/* What search/calibrate.h gives for common scorings that BLAST lacks, so that a new process need not simulate them. */
#pragma once

#include "score/statistics.h"

struct simulated {
    const char *matrix; /* Any scoring with its scores among the standard letters counts too. */
    int32_t gap_open, gap_extend;
    struct statistics statistics;
};

/* The entries in turn, then NULL. */
const struct simulated *simulated_at(size_t index);
bool simulated_find(const struct scoring *scoring, struct statistics *statistics);
