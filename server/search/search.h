/* A search, prepared: its query profiles in batches, and its target database in spans. Any thread may read it. */
#pragma once

#include "engines/scan/scan.h"
#include "score/profile.h"
#include "search/query_profile.h"
#include "search/target_database.h"

/* A batch takes no further query once it has so many profiles. */
#define MOST_BATCH_PROFILES 64
#define LEAST_BATCH_ROWS 4096

/* Queries of like length that are scanned together. */
struct query_batch {
    uint32_t first, count;             /* In the search's `order`. */
    const struct span_layout *windows; /* Of the long records, for the farthest reach among these queries. */
};

struct search {
    struct search_parameters parameters;
    const struct scoring *scoring;
    struct query_profiles profiles;
    struct target_database database;
    struct database_size size;

    /* Of a search with profiles, whose rounds have copies of this struct; see rounds.h. */
    struct profile_model *model;
    const struct msa *alignment; /* That the one query stands for, or NULL. */
    const struct sequence_set *decoys;
    bool makes_profiles; /* Its hits become the next round's. */

    uint32_t *order;  /* Query indexes, longest first. */
    uint32_t *places; /* Each query's in that order. */
    struct query_batch *batches;
    size_t batch_count;
    const struct span_layout *short_records;
    double scan_cost; /* The cells of one scan for every query, the overlap of windows included. */

    /* For each query, a score that a full list of candidates has reached on this node, or INT32_MIN. Later shards need
     * not look below it. Like the hints, it changes no result. Each round has its own. */
    _Atomic int32_t *floors;
    struct scan_hints *hints;
};

/* Fills the zeroed `search`, and borrows the sets, the scoring and the alignment, which may be NULL. Clear it whether
 * or not this succeeds. */
MUST_USE bool search_prepare(struct search *search, const struct search_parameters *parameters,
                             const struct scoring *scoring, const struct sequence_set *queries,
                             const struct msa *alignment, const struct sequence_set *targets, struct error *err);
void search_clear(struct search *search);

/* The bytes that the search holds beside its sets and what a stored dataset keeps for it. */
uint64_t search_memory(const struct search *search);

/* The scoring in whose units the result's scores are. */
static inline const struct scoring *search_result_scoring(const struct search *search)
{
    return search->model ? &search->model->scoring : search->scoring;
}

/* Whether a hit's bits also count the other alignments in its ranges. */
static inline bool search_sums_alignments(const struct search *search)
{
    return search->model && search->model->has_context && search->parameters.corrects_bias;
}

/* A query and a target have a matrix for each of the query's profiles and each of the target's records. */
static inline unsigned search_matrices(const struct search *search)
{
    return search->profiles.per_query * search->database.reading.frames;
}

static inline unsigned matrix_profile(const struct search *search, unsigned matrix)
{
    return matrix / search->database.reading.frames;
}

static inline unsigned matrix_frame_index(const struct search *search, unsigned matrix)
{
    return matrix % search->database.reading.frames;
}

static inline unsigned matrix_of(const struct search *search, unsigned profile, unsigned frame_index)
{
    return profile * search->database.reading.frames + frame_index;
}

static inline uint64_t batch_units(const struct search *search, const struct query_batch *batch)
{
    return batch->windows->units + search->short_records->units;
}

/* The letters in the batch's first `units` units: the windows, and then the short records. */
uint64_t batch_letters(const struct search *search, const struct query_batch *batch, uint64_t units);
