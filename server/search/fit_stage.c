/* Each profile is scanned against the decoys, and its lambda and K are fitted to their scores. Where alignments
 * are summed, its best decoys are then traced and summed too. The partial result is an array of struct fitted. */
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "engines/forward/forward.h"
#include "score/gumbel.h"
#include "search/decoys.h"
#include "search/stages.h"
#include "search/sum_gain.h"

/* A long profile takes fewer decoys. */
#define MOST_CELLS 4e9
#define LEAST_DECOYS 256
/* No decoy counts as scoring more than so many nats. */
#define MOST_NATS 60
/* Decoys that read forwards count as scoring at most so many nats above their controls, rank by rank. */
#define MOST_NATS_ABOVE_CONTROLS 3
/* The decoys that are summed. */
#define BEST_SHARE 0.025
#define LEAST_BEST 16

struct planned_fit {
    uint64_t place;
    double cost_before;
};

/* The phase's input. One more query holds the total. */
struct fit_plan {
    struct statistics statistics; /* The matrix's. */
    struct planned_fit queries[];
};

struct fitted {
    uint64_t place;
    struct profile_fit fit;
};

static const struct fit_plan *plan_of(const struct phase *phase)
{
    return BYTES_ITEMS(&phase->input, const struct fit_plan);
}

static size_t decoys_for(const struct search *search, uint32_t query)
{
    const double rows = (double)sequence_length(search->profiles.queries, query);

    return MIN((size_t)MAX(MOST_CELLS / rows / (double)search->decoys->longest, LEAST_DECOYS), search->decoys->count);
}

double fit_cells(const struct search *search, uint32_t query)
{
    return (double)sequence_length(search->profiles.queries, query) *
           (double)(decoys_for(search, query) * search->decoys->longest);
}

void fit_stage_plan(const struct search *search, const struct search_state *state, struct phase *next)
{
    struct planned_fit planned = { 0 };

    *next = (struct phase){ STAGE_FIT, RATE_FIT, .units = state->count };
    bytes_append(&next->input, &state->statistics, sizeof state->statistics);
    for (size_t slot = 0; slot < state->count; slot++) {
        planned.place = pass_place(state, slot);
        bytes_append(&next->input, &planned, sizeof planned);
        planned.cost_before += fit_cells(search, search->order[planned.place]);
    }
    bytes_append(&next->input, &planned, sizeof planned);
}

double fit_stage_cost(const struct phase *phase, uint64_t units)
{
    return plan_of(phase)->queries[units].cost_before;
}

/* Some of the shard's queries, which take the same decoys. */
struct fitting {
    uint64_t done;
    struct scan_hints hints;
    struct scan_job job;
    struct scan_query queries[MOST_BATCH_PROFILES];
    struct scan_run *run; /* Until it is done. */

    struct fitted fitted[MOST_BATCH_PROFILES];
    struct bytes best;                     /* struct pair: each query's best decoys in turn. */
    size_t best_ends[MOST_BATCH_PROFILES]; /* Where each query's end. */
    struct pair_run *tracing;
    size_t summed;
};

static void discard_fitting(void *resume)
{
    struct fitting *fitting = resume;

    scan_run_destroy(fitting->run);
    pair_run_destroy(fitting->tracing);
    bytes_free(&fitting->best);
    free(fitting);
}

static bool begin_scan(const struct search *search, const struct shard *shard, struct fitting *fitting,
                       struct error *err)
{
    const struct planned_fit *planned = plan_of(shard->phase)->queries + shard->range.first + fitting->done;
    const struct span_layout *layout = spans_of_short_targets(search->decoys, err);
    const size_t most = MIN(shard->range.count - fitting->done, MOST_BATCH_PROFILES);
    struct scan_job *job = &fitting->job;

    if (!layout)
        return false;
    *job = (struct scan_job){ .scoring = search->scoring,
                              .mode = MODE_LOCAL,
                              .queries = fitting->queries,
                              .targets = search->decoys,
                              .part = layout->parts,
                              .span_count = decoys_for(search, search->order[planned->place]),
                              .keep = SIZE_MAX,
                              .hints = &fitting->hints };
    for (; job->query_count < most && decoys_for(search, search->order[planned->place]) == job->span_count; planned++) {
        const struct query_profile profile = query_profile_at(&search->profiles, search->order[planned->place], 0);

        fitting->queries[job->query_count++] = (struct scan_query){
            .letters = profile.letters, .length = profile.length, .least_score = 1, .scores = profile.scores
        };
    }
    return (fitting->run = scan_run_create(job, err)) != NULL;
}

/* A profile that is close to the matrix scores in steps: the matrix's unit, or in DNA mostly a match. The fit would
 * take those for a steep slope, so the decoys that share a score are spread over its step. */
static uint32_t score_step(const struct profile_model *model)
{
    const struct scoring *scoring = &model->scoring;

    return (uint32_t)MAX(model->fineness, scoring->alphabet == SEQUENCE_DNA
                                              ? scoring->substitution[letter_code('A')][letter_code('A')]
                                              : 1);
}

static bool is_control(const struct search *search, size_t decoy)
{
    return search->model->has_context && decoy_is_control(decoy);
}

/* How many decoys have each score, up to `highest`. */
struct tally {
    uint32_t *counts, *controls;
    int32_t highest;
};

static int32_t tallied_score(const struct search *search, const struct tally *tally, struct scan_hit hit)
{
    return MIN(hit.score + (int32_t)(hit.span % score_step(search->model)), tally->highest);
}

/* The least score that no more than the best decoys reach. */
static int32_t least_of_best(const struct tally *tally, size_t decoys)
{
    const double most = fmax(BEST_SHARE * (double)decoys, LEAST_BEST);
    int32_t score = tally->highest;

    for (uint32_t reached = tally->counts[score]; score > 1 && reached + tally->counts[score - 1] <= most;)
        reached += tally->counts[--score];
    return score;
}

/* Where much of the database is the query's family, pieces that read forwards are no longer unrelated. */
static void hold_to_controls(struct tally *tally, int32_t margin)
{
    uint32_t room = 0, held = 0;

    for (int32_t score = tally->highest; score > tally->highest - margin; score--)
        room += (DECOYS_PER_CONTROL - 1) * tally->controls[score];
    for (int32_t score = tally->highest; score >= margin; score--) {
        room += (DECOYS_PER_CONTROL - 1) * tally->controls[score - margin];
        held += tally->counts[score];
        tally->counts[score] = MIN(held, room);
        room -= tally->counts[score];
        held -= tally->counts[score];
    }
    tally->counts[margin] += held;
}

static void flatten_tail(struct profile_fit *fit)
{
    struct statistics *statistics = &fit->statistics;
    const double lambda = round_to_digits(statistics->lambda * CONTEXT_TAIL_SHARE, 4);

    statistics->k = round_to_digits(statistics->k * exp((lambda - statistics->lambda) * fit->summed_from), 4);
    statistics->lambda = lambda;
}

static void list_best(const struct search *search, struct fitting *fitting, size_t index, const struct tally *tally)
{
    const struct scan_query *query = &fitting->queries[index];
    const struct span_part *part = fitting->job.part;
    const int32_t least = least_of_best(tally, fitting->job.span_count);
    size_t count;
    const struct scan_hit *hits = scan_run_hits(fitting->run, index, &count);

    for (const struct scan_hit *hit = hits; hit < hits + count; hit++)
        if (!is_control(search, hit->span) && tallied_score(search, tally, *hit) >= least)
            bytes_append(&fitting->best,
                         &(struct pair){ query->letters, part->letters + part->spans[hit->span].offset, query->length,
                                         part->spans[hit->span].length, MODE_LOCAL, .scores = query->scores },
                         sizeof(struct pair));
}

static bool fit_query(const struct search *search, const struct shard *shard, struct fitting *fitting, size_t index,
                      struct error *err)
{
    const struct fit_plan *plan = plan_of(shard->phase);
    const struct scan_query *query = &fitting->queries[index];
    const struct statistics expected =
        profile_expected_statistics(search->model, &plan->statistics, query->scores, query->length);
    const size_t decoys = fitting->job.span_count;
    size_t count;
    const struct scan_hit *hits = scan_run_hits(fitting->run, index, &count);
    struct tally tally = { .highest = (int32_t)(MOST_NATS / expected.lambda) };

    if (!(tally.counts = allocate(2 * ((size_t)tally.highest + 1), sizeof *tally.counts, err)))
        return false;
    tally.controls = tally.counts + tally.highest + 1;
    for (size_t decoy = 0; decoy < decoys; decoy++)
        (is_control(search, decoy) ? tally.controls : tally.counts)[0]++;
    for (size_t i = 0; i < count; i++) {
        uint32_t *counts = is_control(search, hits[i].span) ? tally.controls : tally.counts;

        counts[0]--;
        counts[tallied_score(search, &tally, hits[i])]++;
    }
    if (search_sums_alignments(search))
        list_best(search, fitting, index, &tally);
    fitting->best_ends[index] = BYTES_COUNT(&fitting->best, struct pair);
    if (search->model->has_context)
        hold_to_controls(&tally, (int32_t)(MOST_NATS_ABOVE_CONTROLS / expected.lambda));
    fitting->fitted[index] = (struct fitted){ plan->queries[shard->range.first + fitting->done + index].place,
                                              { gumbel_fit(&expected, tally.counts, tally.highest, query->length,
                                                           (uint32_t)search->decoys->longest),
                                                .summed_from = least_of_best(&tally, decoys) } };
    if (search->model->has_context)
        flatten_tail(&fitting->fitted[index].fit);
    free(tally.counts);
    return true;
}

static enum step scan_decoys(const struct search *search, struct shard *shard, struct fitting *fitting,
                             struct error *err)
{
    if (!fitting->run && !begin_scan(search, shard, fitting, err))
        return STEP_FAILED;
    const enum step step = scan_run_step(fitting->run, shard->worker, shard->deadline, err);

    shard->progress = ((double)fitting->done + scan_run_progress(fitting->run) * (double)fitting->job.query_count) /
                      (double)shard->range.count;
    if (step != STEP_DONE)
        return step;
    for (size_t index = 0; index < fitting->job.query_count; index++)
        if (!fit_query(search, shard, fitting, index, err))
            return STEP_FAILED;
    scan_run_destroy(fitting->run);
    fitting->run = NULL;
    return bytes_check(&fitting->best, err) ? STEP_DONE : STEP_FAILED;
}

/* The mean is of whole thousandths, so that it does not depend on the decoys' order. */
static void find_usual_excesses(struct fitting *fitting, const struct alignment_list *results)
{
    for (size_t index = 0, first = 0; index < fitting->job.query_count; first = fitting->best_ends[index++]) {
        struct profile_fit *fit = &fitting->fitted[index].fit;

        for (size_t i = first; i < fitting->best_ends[index]; i++)
            fit->usual_excess += round(1000 * sum_excess(fit, alignment_list_at(results, i)));
        fit->usual_excess /= 1000 * (double)MAX(fitting->best_ends[index] - first, 1);
    }
}

static enum step sum_best_decoys(const struct search *search, struct shard *shard, struct fitting *fitting,
                                 struct error *err)
{
    const struct pair *pairs = BYTES_ITEMS(&fitting->best, struct pair);

    if (!fitting->tracing && !(fitting->tracing = pair_run_create(search->scoring, PAIR_CIGAR, pairs,
                                                                  BYTES_COUNT(&fitting->best, struct pair), err)))
        return STEP_FAILED;
    const enum step step =
        forward_step(search->model, pairs, fitting->tracing, &fitting->summed, shard->worker, shard->deadline, err);

    if (step != STEP_DONE)
        return step;
    find_usual_excesses(fitting, pair_run_results(fitting->tracing));
    pair_run_destroy(fitting->tracing);
    fitting->tracing = NULL;
    fitting->best.size = fitting->summed = 0;
    return STEP_DONE;
}

enum step fit_stage_run(const struct search *search, struct shard *shard, struct error *err)
{
    if (!shard->resume && !(shard->resume = allocate(1, sizeof(struct fitting), err)))
        return STEP_FAILED;
    shard->discard = discard_fitting;

    struct fitting *fitting = shard->resume;
    do {
        enum step step = fitting->best.size ? STEP_DONE : scan_decoys(search, shard, fitting, err);

        if (step == STEP_DONE && fitting->best.size)
            step = sum_best_decoys(search, shard, fitting, err);
        if (step != STEP_DONE)
            return step;
        bytes_append(&shard->partial, fitting->fitted, fitting->job.query_count * sizeof *fitting->fitted);
        fitting->done += fitting->job.query_count;
    } while (fitting->done < shard->range.count && clock_seconds() < shard->deadline);
    return fitting->done < shard->range.count ? STEP_PAUSED : STEP_DONE;
}

bool fit_stage_merge(struct search_state *state, const struct bytes *partial, struct error *err)
{
    for (size_t i = 0; i < BYTES_COUNT(partial, struct fitted); i++) {
        const struct fitted *fitted = BYTES_ITEMS(partial, struct fitted) + i;

        if (fitted->place - state->rounds.first_place >= state->rounds.count)
            return error_set(err, ERROR_INTERNAL, "a shard's statistics are not those of its queries");
        rounds_set_fit(&state->rounds, (uint32_t)fitted->place, &fitted->fit);
    }
    return true;
}
