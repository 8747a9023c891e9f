/* A search as a row of stages, each a phase of its job. pipeline.c shows them in order. */
#pragma once

#include "engines/shard.h"
#include "search/candidates.h"
#include "search/rounds.h"

enum search_stage { STAGE_PREPARE, STAGE_CALIBRATE, STAGE_FIT, STAGE_SCAN, STAGE_INCLUDE, STAGE_TRACE };

/* Starts as { 0 }. */
struct search_state {
    enum search_stage stage;      /* The latest. */
    struct statistics statistics; /* The matrix's. */
    struct rounds rounds;

    /* The queries go through scan and trace in passes, which bounds the candidates held at once. Each is named by its
     * place in the search's `order`. */
    unsigned depth;                       /* How many scans these queries have had before. */
    bool has_skipped;                     /* A scan that skips spans comes before those, and is over. */
    struct bytes waiting, waiting_deeper; /* uint32_t: for a pass at this depth, and at the next. */
    size_t first, count;                  /* This pass's, among those waiting. */
    struct search scanning;               /* The round's search, as the scan sees it. */
    struct candidate_limits limits;
    struct candidate_list *candidates; /* For each of them. */
    uint64_t candidate_bytes;

    double scanned_cells; /* That were scored, in every scan so far. */
    double further_cells; /* Likewise, in the search for further hits. */
    struct search_result result;
    uint8_t *cutting_limits; /* For each query, the enum limit that truncated its list, or 0. */
};

/* The cells of the scans and fits, if every query has all its rounds. */
double search_whole_cost(const struct search *search);

/* These work like the members of a job kind. */
MUST_USE bool search_plan(const struct search *search, struct search_state *state, struct phase *next,
                          struct error *err);
double search_cost(const struct search *search, const struct phase *phase, uint64_t units);
enum step search_run(const struct search *search, struct shard *shard, struct error *err);
MUST_USE bool search_merge(const struct search *search, struct search_state *state, const struct bytes *partial,
                           struct error *err);

/* An empty list for each query. */
MUST_USE bool search_state_begin(struct search_state *state, size_t query_count, struct error *err);
uint64_t search_state_memory(const struct search_state *state);
void search_state_clear(struct search_state *state);
