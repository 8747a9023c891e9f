/* Seeded sequences that are related to no query, for fitting a profile's statistics. */
#pragma once

#include "seq/sequence_set.h"

/* All are of one length. They depend on the records' letters alone, are made on first use, and live as long as those.
 */
const struct sequence_set *decoys_of(const struct sequence_set *records, enum sequence_type alphabet,
                                     struct error *err);

/* About the most bytes that they take. */
uint64_t decoys_memory(void);
