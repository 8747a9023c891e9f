/* Exact alignment of any list of pairs, in any mode and at any length, in slices of time. */
#pragma once

#include "device/worker.h"
#include "score/scoring.h"
#include "seq/alignment.h"
#include "seq/sequence_set.h"

struct pair {
    const uint8_t *query, *target;        /* Letters as uploaded; borrowed until the run is destroyed. */
    uint32_t query_length, target_length; /* At least 1. */
    uint8_t mode;                         /* enum alignment_mode, of the query as it is aligned. */
    bool is_reverse;                      /* Align the query's reverse complement. */
    /* NULL, or a row of SCORING_ROW scores for each letter of the query, by the target's letter_code(), in place of the
     * matrix's. They lie between the scoring's `worst` and `best`. Local mode only, and never reversed. Borrowed.
     * All pairs of a run have them, or none does. */
    const int8_t *scores;
};

enum pair_detail {
    PAIR_SCORE,
    PAIR_ENDS,  /* Also query_end and target_end. */
    PAIR_CIGAR, /* Also the beginnings and the operations. */
};

struct pair_run;

/* Borrows `scoring` and copies `pairs`. The caller has ruled out scores beyond SCORING_MOST. */
struct pair_run *pair_run_create(const struct scoring *scoring, enum pair_detail detail, const struct pair *pairs,
                                 size_t count, struct error *err);
/* The same without a copy: fill up to `count` of pair_run_pairs(), then tell pair_run_take_pairs() how many. */
struct pair_run *pair_run_with_room(const struct scoring *scoring, enum pair_detail detail, size_t count,
                                    struct error *err);
struct pair *pair_run_pairs(struct pair_run *run);
MUST_USE bool pair_run_take_pairs(struct pair_run *run, size_t count, struct error *err);
/* Optional, before the first step: every query lies in `queries` and every target in `targets`, so short pairs may be
 * read from the device's copy of a set. Either may be NULL; both are borrowed. */
void pair_run_use_sets(struct pair_run *run, const struct sequence_set *queries, const struct sequence_set *targets);
/* Works until clock_seconds() passes `deadline`, and always gets somewhere. Every step of a run must be on the same
 * device, by any of its workers. */
enum step pair_run_step(struct pair_run *run, struct worker *worker, double deadline, struct error *err);
/* The share of the work that is done, from 0 to 1. */
double pair_run_progress(const struct pair_run *run);
/* After STEP_DONE: one alignment for each pair, in their order, with both indexes 0. The caller may change them. */
struct alignment_list *pair_run_results(struct pair_run *run);
/* After STEP_DONE: the cells of the pairs' matrices, less those that were proved to lie on no optimal path. */
double pair_run_computed_cells(const struct pair_run *run);
void pair_run_destroy(struct pair_run *run); /* Accepts NULL. */

/* Whether many local scores under it take about as long as they would in a scan. */
bool pairs_score_in_bytes(const struct scoring *scoring);

/* About the most bytes of the host's memory that a run needs for its longest pair, beyond the pairs and results. */
uint64_t pair_run_memory(enum pair_detail detail, uint64_t query_length, uint64_t target_length);

/* Builds the `index`th of the kernels that a run may use; false when none is left. */
bool pairs_warm_up(struct worker *worker, unsigned index);
