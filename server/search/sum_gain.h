/* The bits that a hit gains or loses by the sum over the alignments in its ranges, as against the profile's best
 * decoys.
 *
 * A score bounds its gain. So it bounds the hit's bits too, and a search stays exhaustive. */
#pragma once

#include "score/profile.h"
#include "search/query_profile.h"

/* The nats by which an alignment's sum exceeds what its score is worth. */
double sum_excess(const struct profile_fit *fit, const struct alignment *alignment);

/* `alignment` has its sum. `bias` is its own, in bits. */
double sum_gain(const struct profile_model *model, const struct profile_fit *fit, const struct alignment *alignment,
                double bias);

/* No alignment of this score gains or loses more. It never falls as the score rises. */
double sum_gain_most(const struct profile_fit *fit, int32_t score);

/* No lower score can, with its gain, be worth more than `score` - 1 is without. */
int32_t sum_gain_least_score(const struct profile_fit *fit, int32_t score);
