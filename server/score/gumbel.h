/* Lambda and K for one profile, from its best scores against decoys. */
#pragma once

#include "score/statistics.h"

/* `expected` gives the spans, and a lambda to lean on where the scores say little. All `count` decoys have
 * `decoy_length` letters; `counts` has how many of them reach each score from 0 to `highest`, and no more. The results
 * have four digits, so that they do not depend on a machine's last bits. */
struct statistics gumbel_fit(const struct statistics *expected, const uint32_t *counts, int32_t highest,
                             uint32_t query_length, uint32_t decoy_length);
