/* Exact scores of a few queries against many spans, in slices of time.
 *
 * Scores are computed in the narrowest lanes that the scoring allows, and those that overflow again in wider ones.
 * Where few of many spans are wanted, a cheaper screen may come first; see verify.h. */
#pragma once

#include <stdatomic.h>

#include "device/worker.h"
#include "engines/scan/spans.h"
#include "score/scoring.h"
#include "seq/alignment.h"

/* So many can fill the lanes in place of spans. */
#define SCAN_MANY_QUERIES 24

struct score_range {
    int32_t from, below;
};

static inline bool score_range_holds(struct score_range range, int64_t score)
{
    return score >= range.from && score < range.below;
}

struct scan_query {
    const uint8_t *letters;
    uint32_t length;
    bool is_reverse;     /* Scan its reverse complement. */
    int32_t least_score; /* Lower ones are not reported. */
    /* As in struct pair. All of a job's queries have them, or none. */
    const int8_t *scores;
    struct score_range in_doubt; /* If the last that is kept lies in this range, so is every score from its start. */
};

static inline uint8_t scan_query_letter(const struct scan_query *query, uint32_t row)
{
    return query->is_reverse ? letter_complement(query->letters[query->length - 1 - row]) : query->letters[row];
}

/* What the runs of one search learn for each other. It changes no result. Starts as zeros. */
struct scan_hints {
    atomic_uint least_bits; /* Narrower scores mostly overflow. */
    struct screen_record {
        _Atomic uint64_t spans, verified; /* The second are as many spans as would have the cells aligned again. */
    } screens[2];                         /* Of the CPU family, and of the GPU family. */
    bool screens_always;                  /* Wherever the scoring fits a screen, whether or not that pays. */
    bool skips_always;                    /* Likewise, if the job allows it. */
    bool stays_straight;                  /* Also where another way would be faster. */
};

/* For DNA: leave out spans that q-grams show to score too little; see skipping.h. */
struct scan_skipping {
    size_t listed;  /* The best so many spans are likely to fill the list, */
    size_t keep;    /* and so many to show that there is more. With 0, every span is scored. */
    size_t rivals;  /* So many queries in a row have those places together. */
    int32_t margin; /* Spans that score up to this much less than the last of them are wanted too. */
};

/* Everything it points to is borrowed until the run is destroyed. */
struct scan_job {
    const struct scoring *scoring;
    enum alignment_mode mode;
    const struct scan_query *queries;
    size_t query_count;
    const struct sequence_set *targets;
    const struct span_part *part;
    size_t first_span, span_count;
    size_t keep;        /* Each query's best so many, and all that tie with the last of them, are reported. */
    size_t likely_hits; /* If not 0, the least scores are likely to leave no more than so many for each query. */
    struct scan_skipping skipping;
    struct scan_hints *hints;
    bool is_turned; /* Its queries are another job's spans; see turning.h. */
};

struct scan_hit {
    uint32_t span; /* Among the part's. */
    int32_t score;
};

/* A run is efficient on `device` if it has enough spans that so many query rows fill a slice of time. */
double scan_slice_rows(const struct device *device, const struct sequence_set *targets);

/* Whether the scan kernels beat the pairwise engine on one query against a list of spans. */
static inline bool scan_takes_lists(const struct scan_job *job, const struct device *device)
{
    return device->family == FAMILY_CPU && job->mode == MODE_LOCAL;
}

enum scan_way { SCAN_STRAIGHT, SCAN_TURNED, SCAN_IN_PAIRS };

struct scan_run;

struct scan_run *scan_run_create(const struct scan_job *job, struct error *err);
/* After the first step. A job that the scan kernels cannot do, or that has too few spans, goes to the pairwise engine.
 */
enum scan_way scan_run_way(const struct scan_run *run);
/* Works until clock_seconds() passes `deadline`, and always gets somewhere. Every step of a run must be on the same
 * device, by any of its workers. */
enum step scan_run_step(struct scan_run *run, struct worker *worker, double deadline, struct error *err);
/* The share of the work that is done, from 0 to 1. */
double scan_run_progress(const struct scan_run *run);
/* The bytes of its hits so far, and of the copy that sorting them takes. */
uint64_t scan_run_memory(const struct scan_run *run);
/* After STEP_DONE: the hits of one query, in no order. */
const struct scan_hit *scan_run_hits(const struct scan_run *run, size_t query, size_t *count);
/* After STEP_DONE: the most that any other span scores; INT32_MIN if none can reach the query's least score. */
int32_t scan_run_bound(const struct scan_run *run, size_t query);
/* After STEP_DONE: the cells that were scored, each counted once. */
double scan_run_cells(const struct scan_run *run);
void scan_run_destroy(struct scan_run *run); /* Accepts NULL. */

/* Builds the `index`th of the kernels that common jobs need on the worker's device; false when none is left. */
bool scan_warm_up(struct worker *worker, unsigned index);
