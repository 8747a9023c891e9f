/* The match kind's task and state, shared by its files. */
#pragma once

#include "engines/match/scan.h"
#include "kinds/match/patterns.h"

struct match_task {
    struct task task;
    struct pattern_list patterns;
    struct matcher *matcher;
    unsigned strands; /* How many of each pattern's needles count: 1 or 2. */
    struct row_bounds bounds;
    uint64_t most_listed;      /* Matches in the result. */
    const char *listing_limit; /* The name of the limit that sets `most_listed`. */
};

struct match_state {
    uint32_t phases_planned;
    struct findings findings;
    uint64_t *first_rows; /* At the end: for each needle, where its rows start. */
};

struct task *match_parse(const struct request *request, const struct limits *limits, struct error *err);
void match_destroy(struct task *task);

static inline uint64_t pattern_count(const struct match_task *match, const struct match_state *state, size_t index)
{
    const uint32_t *needles = pattern_at(&match->patterns, index)->needles;

    return state->findings.counts[needles[0]] + (match->strands == 2 ? state->findings.counts[needles[1]] : 0);
}

void match_render(const struct task *task, const void *state, enum result_format format, struct render_cursor *cursor,
                  struct bytes *out);
void match_write_stats(const struct task *task, const void *state, struct bytes *out);
