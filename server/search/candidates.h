/* The spans in which one query's hits can lie.
 *
 * A list keeps only the best few, and a bound on what it has dropped. If the hits turn out not to rule that out, the
 * query is scanned again at a greater depth, which keeps more. So what is kept bears on speed, never on the result. */
#pragma once

#include "search/assess.h"

/* A hit touches at most three windows. */
#define WINDOWS_PER_HIT 3

enum candidate_kind {
    CANDIDATE_SPAN,
    CANDIDATE_TARGET_BOUND, /* The best of one target's dropped windows. */
    CANDIDATE_BOUND, /* Nothing else that was dropped has a better score, or as good a one in an earlier target. */
};

struct candidate {
    uint32_t slot; /* Which of the pass's queries it is for. */
    uint32_t target;
    uint32_t begin, end; /* In the record. */
    int32_t score;
    uint16_t matrix, kind;
};

/* How many candidates a query keeps. */
struct candidate_limits {
    uint64_t targets, hits; /* The list ends at so many targets, or at spans enough for so many hits. */
    uint64_t windows;       /* Of one target, beside those that may hold a significant further hit. */
    uint64_t ties;          /* Beyond the end. */
};

struct candidate_limits candidate_limits_at(const struct search *search, unsigned depth);

/* Set the first three members, and the rest to zero. */
struct candidate_list {
    const struct search *search;
    const struct candidate_limits *limits;
    struct score_range in_doubt;          /* The assessor's. */
    struct bytes items;                   /* Spans, and bounds for single targets. */
    size_t kept;                          /* How many the last pruning left. */
    struct candidate bound, target_bound; /* The second is that of one target, to refuse its windows at once. */
    bool has_bound, has_target_bound;
};

void candidate_list_add(struct candidate_list *list, const struct candidate *candidate);
/* Appends what it keeps, best first, and then its bound if it has one. Frees the list's memory. */
MUST_USE bool candidate_list_finish(struct candidate_list *list, struct bytes *out, struct error *err);

/* Whether each of the target's records is one span. */
bool target_is_whole(const struct search *search, uint32_t target);
