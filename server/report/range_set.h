/* A set of places, as ranges in order that neither overlap nor touch. Starts as { 0 }. */
#pragma once

#include "base/bytes.h"

/* Leaves out its end. */
struct place_range {
    uint64_t begin, end;
};

struct range_set {
    struct bytes ranges; /* struct place_range. Check `failed`, and free it. */
};

void range_set_add(struct range_set *set, struct place_range range);
/* The first stretch of `within` that is not in the set; an empty one if there is none. */
struct place_range range_set_first_gap(const struct range_set *set, struct place_range within);
/* How many places of `within` are not in the set. */
uint64_t range_set_count_missing(const struct range_set *set, struct place_range within);
