/* Seeded sequences that are like the targets and related to no query, for fitting a profile's statistics. */
#pragma once

#include "search/target_database.h"

/* Of decoys that read forwards, one in so many is a control, which reads backwards. It is odd, since scores are spread
 * over their steps by the decoy's number. */
#define DECOYS_PER_CONTROL 5

static inline bool decoy_is_control(uint64_t index)
{
    return index % DECOYS_PER_CONTROL == 0;
}

/* All are of one length. They depend on the targets' letters and genetic code alone, are made on first use, and live as
 * long as the targets. `alphabet` is the scoring's. */
const struct sequence_set *decoys_of(const struct target_database *database, enum sequence_type alphabet,
                                     bool read_forwards, struct error *err);

/* About the most bytes that they take. */
uint64_t decoys_memory(void);
