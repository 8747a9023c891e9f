/* Several sets as one. */
#pragma once

#include "seq/sequence_set.h"

/* The records of `parts`, in order and without qualities. They must be sequences of one type. It is a copy, which is
 * made on first use, counts against the first part's budget, and lives as long as that part. */
const struct sequence_set *concatenation_of(const struct sequence_set *const *parts, size_t count, struct error *err);
