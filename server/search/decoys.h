/* Seeded sequences that are like the targets and related to no query, for fitting a profile's statistics. */
#pragma once

#include "search/target_database.h"

/* All are of one length. They depend on the targets' letters and genetic code alone, are made on first use, and live as
 * long as the targets. `alphabet` is the scoring's. */
const struct sequence_set *decoys_of(const struct target_database *database, enum sequence_type alphabet,
                                     struct error *err);

/* About the most bytes that they take. */
uint64_t decoys_memory(void);
