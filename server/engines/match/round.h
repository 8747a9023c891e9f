/* A round launches every pass over the same stretch of a text, and then reads one tally.
 *
 * It is void, and is done again, when its hits overflow or a pass spends more comparisons than it is allowed. The
 * allowance keeps launches short. For exact needles it is also linear in the stretch, and a filter that passes it falls
 * back on the automaton, which is what makes the worst case linear. */
#pragma once

#include "engines/match/matcher.h"

#define ROUND_SECONDS 0.015

struct round {
    /* Given at the start. */
    struct matcher *matcher;
    struct worker *worker;
    bool uses_automaton;   /* For the work of the exact passes. */
    const uint8_t *wanted; /* For each needle, whether to list its hits; NULL for none. */

    /* From round_choose_passes(). */
    struct pass *passes[MATCH_MOST_PASSES];
    unsigned pass_count;
    bool needs_packed_bases;

    /* Given before round_run(): the text, and in `launch` the stretch, its records and their margins. */
    struct buffer *text, *packed_bases, *record_starts;
    struct launch launch;

    /* From round_run(). They last as long as scratch buffers do. */
    enum round_outcome { ROUND_HOLDS, ROUND_NEEDS_LESS_TEXT, ROUND_NEEDS_AUTOMATON } outcome;
    const uint32_t *counts; /* The automaton counts only the longest needle at each start, but lists all. */
    const struct match_hit *hits;
    uint32_t hit_count;
};

/* The most hits that a round lists. */
uint32_t round_hit_capacity(const struct needle_set *needles);

/* Lists the passes and builds their tables. */
MUST_USE bool round_choose_passes(struct round *round, struct error *err);
/* The letters that those are expected to get through in ROUND_SECONDS. */
double round_expected_letters(const struct round *round);
MUST_USE bool round_run(struct round *round, struct error *err);
