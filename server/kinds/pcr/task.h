/* The pcr kind's task and state, shared by its files. Pair k is the patterns 2k (forward) and 2k + 1 (reverse). */
#pragma once

#include "kinds/match/sites.h"

struct pcr_task {
    struct site_task sites;
    uint64_t min_size, max_size;
    bool has_own_max_size;
    uint64_t max_amplicons; /* To list for each pair. */
    struct limits limits;
};

enum primed_by { PRIMED_BY_BOTH, PRIMED_BY_FORWARD, PRIMED_BY_REVERSE };

struct amplicon {
    uint64_t start; /* Among all letters of the set. */
    uint32_t size;
    uint16_t mismatches[2]; /* Of the primers at its start and at its end, on the forward strand. */
    uint8_t primed_by;
    bool is_reverse; /* The forward primer is at its end. */
};

/* What may have kept a pair from having any amplicon, short of a target that it does not fit. */
enum near_miss { MISS_NONE, MISS_TOO_LONG, MISS_ACROSS_ORIGIN, MISS_SAME_STRAND, MISS_TAIL };

struct pair_result {
    uint64_t count;
    uint64_t first, listed; /* In the state's amplicons. */
    bool lacks_sites;       /* A primer has more sites than were kept, so `count` may be too low. */
    enum near_miss near_miss;
    uint64_t missed_size; /* Of the amplicon that it would have. */
};

struct pcr_state {
    struct site_state sites;
    struct pair_result *pairs;
    struct amplicon *amplicons;
    uint64_t amplicon_count;
};

static inline size_t pcr_pair_count(const struct pcr_task *pcr)
{
    return pcr->sites.patterns.count / 2;
}

static inline struct text_view pcr_pair_name(const struct pcr_task *pcr, size_t pair)
{
    return pattern_name(&pcr->sites.patterns, pattern_at(&pcr->sites.patterns, 2 * pair));
}

struct task *pcr_parse(const struct request *request, const struct limits *limits, struct error *err);
/* Once all sites are found: fills the state's pairs and amplicons. */
MUST_USE bool pcr_pair_sites(const struct pcr_task *pcr, struct pcr_state *state, struct error *err);
void pcr_render(const struct task *task, const void *state, enum result_format format, struct render_cursor *cursor,
                struct bytes *out);
