/* The match kind's task, shared by its files. Its state is a struct site_state. */
#pragma once

#include "kinds/match/sites.h"

struct match_task {
    struct site_task sites;
    bool lists_edits; /* The request has max_edits. */
};

struct task *match_parse(const struct request *request, const struct limits *limits, struct error *err);

static inline uint64_t pattern_count(const struct site_task *sites, const struct site_state *state, size_t index)
{
    const uint32_t *needles = pattern_at(&sites->patterns, index)->needles;

    return state->findings.counts[needles[0]] + (sites->strands == 2 ? state->findings.counts[needles[1]] : 0);
}

void match_render(const struct task *task, const void *state, enum result_format format, struct render_cursor *cursor,
                  struct bytes *out);
