/* Finds one query's hits in its candidates, exactly as assessing every alignment with every target would.
 *
 * It goes in rounds. The caller aligns the regions that the selection asks for; alignments that nothing better can be
 * in the way of are taken and assessed; and the ranking tells which regions could still change the result. */
#pragma once

#include "search/candidates.h"
#include "search/rank.h"
#include "search/regions.h"

/* Starts as { 0 }, and must not move. */
struct selection {
    struct assessor assessor;
    const struct bias_model *bias_model;
    struct regions regions;
    struct ranking ranking;
    struct bytes found; /* struct assessed_hit */

    /* uint32_t: the regions to score, and those to trace, in this round. Both are empty at the end. */
    struct bytes to_score, to_trace;
    enum change open_change; /* At the end: the most that what the candidates left out could change. */

    struct bytes dropped; /* struct candidate: the bounds. */
    struct bytes to_settle, cut;
    size_t span_count, admitted_count, wave; /* The first regions are the spans, best first. */
    size_t results_since_ranking;
    size_t ranked_size; /* Of `found`, when it was last ranked. */
};

/* Borrows the search and the model, which is NULL when the bias is not corrected. `candidates` are those of
 * candidate_list_finish(). Begins the first round. */
MUST_USE bool selection_begin(struct selection *selection, const struct search *search,
                              const struct statistics *statistics, const struct bias_model *bias_model, uint32_t query,
                              const struct candidate *candidates, size_t count, struct threshold_memo *memo,
                              struct error *err);

/* Begins the next round, once every region of this one has its result. */
MUST_USE bool selection_advance(struct selection *selection, struct error *err);

static inline bool selection_has_ended(const struct selection *selection)
{
    return !selection->to_score.size && !selection->to_trace.size;
}

/* At the end: appends the hits in the result's order. */
void selection_list_hits(const struct selection *selection, struct hit_list *hits);

uint64_t selection_memory(const struct selection *selection);
void selection_clear(struct selection *selection);

/* Whether a search's scores alone may settle its hits, so that little is traced. */
bool selection_may_skip_tracing(const struct search_parameters *parameters);
