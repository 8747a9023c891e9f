/* Each profile is scanned against the decoys, and its lambda and K are fitted to their scores. The partial result is an
 * array of struct fitted. */
#include <stdlib.h>

#include "base/clock.h"
#include "score/gumbel.h"
#include "search/decoys.h"
#include "search/stages.h"

/* A long profile takes fewer decoys. */
#define MOST_CELLS 4e9
#define LEAST_DECOYS 256
/* No decoy counts as scoring more than so many nats. */
#define MOST_NATS 60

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
    struct statistics statistics;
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
    struct scan_run *run;
};

static void discard_fitting(void *resume)
{
    struct fitting *fitting = resume;

    scan_run_destroy(fitting->run);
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

static bool fit_query(const struct search *search, struct shard *shard, const struct fitting *fitting, size_t index,
                      struct error *err)
{
    const struct fit_plan *plan = plan_of(shard->phase);
    const struct scan_query *query = &fitting->queries[index];
    const struct statistics expected =
        profile_expected_statistics(search->model, &plan->statistics, query->scores, query->length);
    size_t count;
    const struct scan_hit *hits = scan_run_hits(fitting->run, index, &count);
    const int32_t highest = (int32_t)(MOST_NATS / expected.lambda);
    const uint32_t step = score_step(search->model);
    uint32_t *counts = allocate((size_t)highest + 1, sizeof *counts, err);

    if (!counts)
        return false;
    counts[0] = (uint32_t)(fitting->job.span_count - count);
    for (size_t i = 0; i < count; i++)
        counts[MIN(hits[i].score + (int32_t)(hits[i].span % step), highest)]++;

    const struct fitted fitted = { plan->queries[shard->range.first + fitting->done + index].place,
                                   gumbel_fit(&expected, counts, highest, query->length,
                                              (uint32_t)search->decoys->longest) };
    bytes_append(&shard->partial, &fitted, sizeof fitted);
    free(counts);
    return true;
}

enum step fit_stage_run(const struct search *search, struct shard *shard, struct error *err)
{
    if (!shard->resume && !(shard->resume = allocate(1, sizeof(struct fitting), err)))
        return STEP_FAILED;
    shard->discard = discard_fitting;

    struct fitting *fitting = shard->resume;
    do {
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
        rounds_set_statistics(&state->rounds, (uint32_t)fitted->place, &fitted->statistics);
    }
    return true;
}
