/* Finds tandem repeats with short periods, exact or not, by comparing a sequence with itself a few letters back. */
#pragma once

#include "seq/letters.h"

#define LONGEST_PERIOD 16
#define REPEATS_MOST_CODES 4096
/* A mark's strength runs from 0, where there is no repeat, to this, where chance no longer explains one. */
#define FULL_STRENGTH 10

/* A repeat's first unit has strength 0, since nothing predicts it, but has the period. */
struct repeat_mark {
    uint8_t period, strength;
};

/* Fills a mark for each of `count` letter codes from the repeat that explains it best. LONGEST_PERIOD
 * codes before the first must be readable and equal none of them. Returns whether there is any repeat; if not, `marks`
 * is left as it was. */
bool repeats_mark(enum sequence_type alphabet, const uint8_t *codes, size_t count, struct repeat_mark *marks);
