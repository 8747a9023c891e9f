/* Estimates what a pass over the text would cost for some needles, and chooses its method and sizes by that. */
#pragma once

#include "engines/match/plan.h"

/* Some needles, summed up. */
struct group {
    uint32_t first_member, count;
    uint32_t span, shortest, longest;
    uint64_t letters;
    uint64_t seeds; /* Parts, times the q-grams that each may stand for. */
    double surprise, plain_surprise, plain_letters;
};

struct chooser {
    const struct match_problem *problem;
    enum match_machine machine;
    bool is_exact;
};

/* The cost is infinite where the method does not apply. */
struct pass_choice pass_by_method(const struct chooser *chooser, const struct group *group, enum match_method method);
/* By the problem's method where that applies, and otherwise by the cheapest. */
struct pass_choice pass_choose(const struct chooser *chooser, const struct group *group);
