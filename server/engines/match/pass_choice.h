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
    double window_work; /* Verifications, for each letter of the text, that bit vectors are expected to ask for. */
};

struct chooser {
    const struct match_problem *problem;
    enum match_machine machine;
    enum needle_sort sort;
};

/* Enough letters that few random stretches come within so many differences of them. */
static inline uint32_t window_words_for(uint32_t differences, uint32_t longest)
{
    return MIN(divide_up(MIN(longest, differences * 5 / 2 + 7), 32), MOST_WINDOW_WORDS);
}

/* The cost is infinite where the method does not apply. */
struct pass_choice pass_by_method(const struct chooser *chooser, const struct group *group, enum match_method method);
/* By the problem's method where that applies, and otherwise by the cheapest. */
struct pass_choice pass_choose(const struct chooser *chooser, const struct group *group);
