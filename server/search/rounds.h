/* The rounds of a profile search. Each is a search of its own: the same queries and targets, other scores.
 *
 * The queries go through all their rounds in cohorts, which bounds the profiles held at once. A phase's input ends in
 * the profiles of its pass, so a shard on any node has them. A plain search is one cohort and one round. */
#pragma once

#include "engines/shard.h"
#include "search/search.h"
#include "seq/hit.h"

#define MOST_ITERATIONS 10
/* Of one query's hits within `inclusion_evalue`, the best so many make its next profile. */
#define MOST_INCLUDED 5000

/* What a round's search is to find. */
enum round_goal {
    GOAL_BOTH,      /* The scan: candidates for either list. */
    GOAL_INCLUSION, /* The hits that make the next profile. */
    GOAL_RESULT,
};

/* Starts as { 0 }. */
struct rounds {
    uint32_t number;              /* From 1. */
    uint32_t first_place, count;  /* The cohort, in the search's `order`. */
    struct query_rounds *queries; /* For each of them; NULL in a plain search. */
    struct bytes going_on;        /* uint32_t: the places of those that have a next round. */
    struct bytes table;           /* The pass's struct profile_table. */
    uint64_t query_bytes;
};

/* Begins the next round, of this cohort or the next, and adds its places to `waiting`: none at the search's end. */
MUST_USE bool rounds_advance(const struct search *search, struct rounds *rounds, struct bytes *waiting,
                             struct error *err);
/* Gathers the profiles of a pass, whose places ascend, with such statistics as they have. */
MUST_USE bool rounds_make_table(const struct search *search, struct rounds *rounds, const uint32_t *places,
                                size_t count, struct error *err);
void rounds_set_fit(struct rounds *rounds, uint32_t place, const struct profile_fit *fit);

/* This round's search. It borrows from `search` and from the table. `depth` is the pass's. */
struct search rounds_search(const struct search *search, const struct rounds *rounds, enum round_goal goal,
                            unsigned depth);
/* Appends what a shard needs to make the same search, which round_search_of() gives. That borrows from the phase. */
void rounds_pack(const struct search *search, const struct rounds *rounds, enum round_goal goal, unsigned depth,
                 struct phase *phase);
struct search round_search_of(const struct search *search, const struct phase *phase);

/* Whether this round is known to be the query's last. */
bool rounds_has_ended(const struct search *search, const struct rounds *rounds, uint32_t place);
/* Takes the query's hits within `inclusion_evalue`, and the profile that they make, of size 0 in the last round. */
MUST_USE bool rounds_include(const struct search *search, struct rounds *rounds, uint32_t place, const struct hit *hits,
                             size_t count, const int8_t *profile, size_t profile_size, struct error *err);
/* Gives the query's final hits their rounds. */
MUST_USE bool rounds_finish_query(const struct search *search, const struct rounds *rounds, uint32_t place,
                                  struct search_result *result, struct error *err);

uint64_t rounds_memory(const struct rounds *rounds);
void rounds_clear(struct rounds *rounds);
