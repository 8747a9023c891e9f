/* One query's included hits as its next profile. */
#pragma once

#include "search/search.h"
#include "seq/hit.h"

/* Appends SCORING_ROW scores for each of the query's letters, and then each struct profile_member. `search` is the
 * round's that found `hits`. */
MUST_USE bool inclusion_build_profile(const struct search *search, uint32_t query, const struct hit_list *hits,
                                      struct bytes *profile, struct error *err);
