/* A search has two phases: score every query against every span of the targets and keep the best as candidates, then
 * trace those into hits. */
#pragma once

#include "engines/pairs/pairs.h"
#include "engines/scan/scan.h"
#include "kinds/alignment/options.h"
#include "score/statistics.h"
#include "seq/hit.h"

enum search_step { SEARCH_SCORE, SEARCH_TRACE };

/* Queries of like length that are scanned together. Its units are those of `windows`, then of the short targets. */
struct query_batch {
    size_t first, count; /* In the task's `order`. */
    uint64_t rows;       /* Letters, on all strands. */
    const struct span_layout *windows;
    uint64_t first_unit;
    double cost_before;
};

struct search_task {
    struct task base;
    struct alignment_inputs inputs;
    struct alignment_options options;
    size_t top, hits_per_target;
    int64_t least_score;
    double max_evalue; /* Infinite if not given. */

    uint32_t *order;             /* Query indexes, longest first. */
    struct query_batch *batches; /* One more follows the last, and holds the totals. */
    size_t batch_count;
    const struct span_layout *short_targets;
    /* For each query, a score that a full list of candidates has reached on this node, or INT32_MIN. Later shards need
     * not look below it. Like the hints, it changes no result. */
    _Atomic int32_t *floors;
    struct scan_hints *hints;
    size_t *first_queries; /* Of a joint task: where each member's queries begin, and the last one's end. */
};

static inline size_t search_strands(const struct search_task *task)
{
    return task->options.both_strands ? 2 : 1;
}

/* parse.c */
struct task *search_parse(const struct request *request, const struct limits *limits, struct error *err);
/* Fills in the order, the batches and the cost. */
MUST_USE bool search_lay_out(struct search_task *task, struct error *err);
void search_destroy(struct task *base);
/* The lowest scaled score that can be a hit of this query on this strand. */
int32_t search_least_score(const struct search_task *task, uint32_t query, bool is_reverse);
/* A query against letters `begin` to `end` of a target. The query may overhang only the target's true ends. */
struct pair search_pair(const struct search_task *task, uint32_t query, bool is_reverse, uint32_t target,
                        uint32_t begin, uint32_t end);

/* search.c; of a finished job. */
const struct search_result *search_result_of(const void *state);

/* render.c */
void search_report(const struct task *base, const void *state, struct report *report);

/* join.c */
bool search_can_join(const struct task *first, const struct task *second);
struct task *search_join(const struct task *const *tasks, size_t count, struct error *err);

/* score.c; the partial result is an array of struct candidate. */
const struct query_batch *search_batch_of(const struct search_task *task, uint64_t unit);
double search_score_cost(const struct search_task *task, uint64_t units);
enum step search_score(const struct search_task *task, struct shard *shard, struct error *err);

/* trace.c; a unit is a query, and the partial result a packed alignment list, by query and then in the result's order.
 * The phase's input is a trace_start for each query and one for the end, and then the candidates. */
struct trace_start {
    uint64_t first_candidate;
    double cost_before;
};

enum step search_trace(const struct search_task *task, struct shard *shard, struct error *err);
