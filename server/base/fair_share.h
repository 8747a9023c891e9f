/* The one rule by which API keys share anything that is bounded: a key may hold seven times what it leaves free.
 *
 * So a key on its own gets seven eighths, and however many keys are greedy, some is left for the next. */
#pragma once

#include "base/common.h"

#define FAIR_SHARE_RATIO 7

/* Whether a key may come to hold `own`, when all keys together would then hold `total` of `limit`. */
static inline bool fair_share_allows(uint64_t own, uint64_t total, uint64_t limit)
{
    return total <= limit && divide_up(own, FAIR_SHARE_RATIO) <= limit - total;
}

/* The most that the rule ever allows. */
static inline uint64_t fair_share_most(uint64_t limit)
{
    return limit - limit / (FAIR_SHARE_RATIO + 1) - (limit % (FAIR_SHARE_RATIO + 1) != 0);
}

/* For things that are counted one by one, of which a key that has none may take the last. */
static inline bool fair_share_allows_one_more(uint64_t own, uint64_t total, uint64_t limit)
{
    return total < limit && (own == 0 || fair_share_allows(own + 1, total + 1, limit));
}
