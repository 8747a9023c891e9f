/* A shard scores its spans, a stretch at a time. Its partial result is an array of struct candidate. */
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "search/stages.h"

#define FEW_ROWS 600
/* The scan keeps every span that ties for the last place until its stretch ends. */
#define MOST_STRETCH_SPANS ((size_t)1 << 20)
/* About how many spans of a query pass a threshold of significance, for the scan to plan by. */
#define LIKELY_SIGNIFICANT_SPANS 10

/* The pass's queries that one of the search's batches holds. Its units are those of batch_letters(). */
struct planned_batch {
    uint64_t batch;
    uint64_t first_slot, first_unit;
    uint64_t rows;
    double cost_before;
};

/* The phase's input. One more batch holds the totals, and then come the queries' indexes as uint32_t. */
struct scan_plan {
    struct statistics statistics;
    uint64_t depth, batch_count;
    struct planned_batch batches[];
};

static const struct scan_plan *plan_of(const struct phase *phase)
{
    return BYTES_ITEMS(&phase->input, const struct scan_plan);
}

static uint32_t query_at(const struct scan_plan *plan, size_t slot)
{
    return ((const uint32_t *)(plan->batches + plan->batch_count + 1))[slot];
}

static uint32_t rate_class_of(const struct search *search, const struct planned_batch *first)
{
    return RATE_SCAN | (search->parameters.mode != MODE_LOCAL ? RATE_ENDS : 0) |
           (search->database.records->type == SEQUENCE_DNA ? RATE_DNA : 0) |
           (first->rows < FEW_ROWS ? RATE_FEW_ROWS : 0) |
           (first[1].first_slot * search->profiles.per_query == 1 ? RATE_ONE_PROFILE : 0);
}

void scan_stage_plan(const struct search *search, const struct search_state *state, struct phase *next)
{
    const struct scan_plan head = { state->statistics, .depth = state->depth };
    struct planned_batch planned = { 0 };
    uint64_t batch_count = 0;

    bytes_append(&next->input, &head, sizeof head);
    for (size_t slot = 0; slot < state->count; batch_count++) {
        const struct query_batch *batch = &search->batches[planned.batch];

        while (batch->first + batch->count <= pass_place(state, slot))
            batch++;
        planned.batch = (uint64_t)(batch - search->batches);
        for (planned.rows = 0; slot < state->count && pass_place(state, slot) < batch->first + batch->count; slot++)
            planned.rows += query_rows(&search->profiles, search->order[pass_place(state, slot)]);
        bytes_append(&next->input, &planned, sizeof planned);
        planned.first_slot = slot;
        planned.first_unit += batch_units(search, batch);
        planned.cost_before += (double)planned.rows * (double)batch_letters(search, batch, batch_units(search, batch));
    }
    bytes_append(&next->input, &planned, sizeof planned);
    for (size_t slot = 0; slot < state->count; slot++)
        bytes_append(&next->input, &search->order[pass_place(state, slot)], sizeof(uint32_t));
    if (next->input.failed)
        return;
    BYTES_ITEMS(&next->input, struct scan_plan)->batch_count = batch_count;
    next->step = STAGE_SCAN;
    next->rate_class = rate_class_of(search, plan_of(next)->batches);
    next->units = planned.first_unit;
}

static const struct planned_batch *batch_of(const struct scan_plan *plan, uint64_t unit)
{
    size_t low = 0, high = plan->batch_count;

    while (low < high) {
        const size_t middle = (low + high + 1) / 2;

        if (plan->batches[middle].first_unit <= unit)
            low = middle;
        else
            high = middle - 1;
    }
    return &plan->batches[low];
}

double scan_stage_cost(const struct search *search, const struct phase *phase, uint64_t units)
{
    const struct planned_batch *planned = batch_of(plan_of(phase), units);
    const uint64_t letters = batch_letters(search, &search->batches[planned->batch], units - planned->first_unit);

    return planned->cost_before + (double)planned->rows * (double)letters;
}

/* The scan does best with many spans at once, and pauses between strips of the queries. */
double scan_stage_stretch(const struct search *search, const struct phase *phase, uint64_t first,
                          const struct device *device)
{
    if (phase->rate_class < RATE_SCAN)
        return 1;
    return fmax((double)batch_of(plan_of(phase), first)->rows / scan_slice_rows(device, search->database.records), 1);
}

struct range scan_stage_block(const struct phase *phase, uint64_t unit)
{
    if (phase->rate_class < RATE_SCAN)
        return (struct range){ unit, 1 };
    const struct planned_batch *planned = batch_of(plan_of(phase), unit);
    return (struct range){ planned->first_unit, planned[1].first_unit - planned->first_unit };
}

/* Where a row of the scan job comes from. */
struct scanned_profile {
    uint32_t slot, index;
    bool is_raised; /* Its least score is another shard's bound. */
};

/* One batch against consecutive spans of one part. */
struct stretch {
    uint64_t units_before, units; /* Of the shard; `units` is 0 between stretches. */
    const struct planned_batch *planned;
    struct candidate_limits limits;
    struct scan_job job;
    struct scan_query queries[MOST_BATCH_PROFILES + FRAMES];
    struct scanned_profile profiles[MOST_BATCH_PROFILES + FRAMES];
    int32_t least_significant[MOST_BATCH_PROFILES]; /* For each query of the batch. */
    struct scan_run *run;
};

static void discard_stretch(void *resume)
{
    struct stretch *stretch = resume;

    scan_run_destroy(stretch->run);
    free(stretch);
}

static void add_profiles(const struct search *search, const struct scan_plan *plan, uint32_t slot,
                         struct stretch *stretch)
{
    const uint32_t query = query_at(plan, slot);
    const int32_t reached = plan->depth == 0 ? search->floors[query] : INT32_MIN;
    struct assessor assessor;

    assessor_init(&assessor, search, &plan->statistics, query);
    stretch->least_significant[slot - stretch->planned->first_slot] = assessor.least_significant;
    for (uint32_t index = 0; index < search->profiles.per_query; index++) {
        const struct query_profile profile = query_profile_at(&search->profiles, query, index);
        const int32_t least = assessor_least_score(&assessor, &profile);

        stretch->queries[stretch->job.query_count] =
            (struct scan_query){ profile.letters, profile.length, profile.is_reverse, MAX(least, reached),
                                 profile.scores };
        stretch->profiles[stretch->job.query_count] = (struct scanned_profile){ slot, index, reached > least };
        stretch->job.query_count += profile.length > 0;
    }
}

static bool begin_stretch(const struct search *search, const struct shard *shard, struct stretch *stretch,
                          struct error *err)
{
    const struct scan_plan *plan = plan_of(shard->phase);
    const uint64_t first = shard->range.first + stretch->units_before;
    const struct planned_batch *planned = stretch->planned = batch_of(plan, first);
    const struct span_layout *windows = search->batches[planned->batch].windows;
    const bool is_long = first - planned->first_unit < windows->units;
    const uint64_t unit = first - planned->first_unit - (is_long ? 0 : windows->units);
    const struct span_part *part = span_layout_part(is_long ? windows : search->short_records, unit);
    const size_t first_span = (unit - part->first_unit) * UNIT_SPANS;

    stretch->limits = candidate_limits_at(search, (unsigned)plan->depth);
    stretch->units = MIN(shard->range.count - stretch->units_before,
                         divide_up(MIN(part->count - first_span, MOST_STRETCH_SPANS), UNIT_SPANS));
    stretch->job = (struct scan_job){
        .scoring = search->scoring,
        .mode = search->parameters.mode,
        .queries = stretch->queries,
        .targets = search->database.records,
        .part = part,
        .first_span = first_span,
        .span_count = MIN(stretch->units * UNIT_SPANS, part->count - first_span),
        /* The best windows may all be of one target, and then say nothing of the others. */
        .keep =
            is_long ? SIZE_MAX : MIN(stretch->limits.targets, stretch->limits.hits) * search->database.reading.frames,
        .likely_hits = search->parameters.max_evalue <= 1 ? LIKELY_SIGNIFICANT_SPANS : 0,
        .hints = search->hints,
    };
    for (uint64_t slot = planned->first_slot; slot < planned[1].first_slot; slot++)
        add_profiles(search, plan, (uint32_t)slot, stretch);
    return !stretch->job.query_count || (stretch->run = scan_run_create(&stretch->job, err));
}

static void offer_hits(const struct search *search, const struct stretch *stretch, size_t row,
                       struct candidate_list *list)
{
    const struct scanned_profile profile = stretch->profiles[row];
    const struct span_part *part = stretch->job.part;
    const unsigned frames = search->database.reading.frames;
    size_t count;
    const struct scan_hit *hits = scan_run_hits(stretch->run, row, &count);
    int32_t lowest = INT32_MAX;

    for (const struct scan_hit *hit = hits; hit < hits + count; hit++) {
        const uint32_t record = part->targets[hit->span], begin = span_begin(stretch->job.targets, part, hit->span);

        lowest = MIN(lowest, hit->score);
        candidate_list_add(list, &(struct candidate){ profile.slot, record / frames, begin,
                                                      begin + part->spans[hit->span].length, hit->score,
                                                      (uint16_t)matrix_of(search, profile.index, record % frames),
                                                      CANDIDATE_SPAN });
    }
    /* What the scan did not report scores less than this. */
    const bool is_cut = count >= stretch->job.keep && count < stretch->job.span_count;
    if (is_cut || profile.is_raised)
        candidate_list_add(
            list, &(struct candidate){ profile.slot, .score = (is_cut ? lowest : stretch->queries[row].least_score) - 1,
                                       .kind = CANDIDATE_BOUND });
}

static bool finish_stretch(const struct search *search, struct shard *shard, struct stretch *stretch, struct error *err)
{
    const struct scan_plan *plan = plan_of(shard->phase);

    for (size_t row = 0; row < stretch->job.query_count;) {
        const uint32_t slot = stretch->profiles[row].slot;
        _Atomic int32_t *floor = &search->floors[query_at(plan, slot)];
        struct candidate_list list = { search, &stretch->limits,
                                       .least_significant =
                                           stretch->least_significant[slot - stretch->planned->first_slot] };

        for (; row < stretch->job.query_count && stretch->profiles[row].slot == slot; row++)
            offer_hits(search, stretch, row, &list);
        if (!candidate_list_finish(&list, &shard->partial, err))
            return false;
        /* Of two shards that end at once the lower may win, which only costs time. */
        if (plan->depth == 0 && list.has_bound && list.bound.score >= *floor)
            *floor = list.bound.score + (list.bound.target == 0);
    }
    scan_run_destroy(stretch->run);
    stretch->run = NULL;
    stretch->units_before += stretch->units;
    stretch->units = 0;
    return true;
}

static double progress_of(const struct search *search, const struct shard *shard, const struct stretch *stretch)
{
    const uint64_t first = shard->range.first + stretch->units_before;
    const double before = scan_stage_cost(search, shard->phase, shard->range.first);
    const double done = scan_stage_cost(search, shard->phase, first);
    const double running = scan_stage_cost(search, shard->phase, first + stretch->units) - done;
    const double whole = scan_stage_cost(search, shard->phase, shard->range.first + shard->range.count) - before;

    return (done - before + (stretch->run ? scan_run_progress(stretch->run) : 0) * running) / fmax(whole, 1);
}

enum step scan_stage_run(const struct search *search, struct shard *shard, struct error *err)
{
    if (!shard->resume && !(shard->resume = allocate(1, sizeof(struct stretch), err)))
        return STEP_FAILED;
    shard->discard = discard_stretch;

    struct stretch *stretch = shard->resume;
    enum step step;
    do {
        if (!stretch->units && !begin_stretch(search, shard, stretch, err))
            return STEP_FAILED;
        step = stretch->run ? scan_run_step(stretch->run, shard->worker, shard->deadline, err) : STEP_DONE;
        if (step == STEP_FAILED || (step == STEP_DONE && !finish_stretch(search, shard, stretch, err)))
            return STEP_FAILED;
    } while (step == STEP_DONE && stretch->units_before < shard->range.count && clock_seconds() < shard->deadline);
    shard->memory = stretch->run ? scan_run_memory(stretch->run) : 0;
    shard->progress = progress_of(search, shard, stretch);
    return stretch->units_before < shard->range.count ? STEP_PAUSED : STEP_DONE;
}

bool scan_stage_merge(struct search_state *state, const struct bytes *partial, struct error *err)
{
    for (size_t i = 0; i < BYTES_COUNT(partial, struct candidate); i++) {
        const struct candidate *candidate = BYTES_ITEMS(partial, struct candidate) + i;

        if (candidate->slot >= state->count)
            return error_set(err, ERROR_INTERNAL, "a shard's candidates are not those of its queries");
        struct candidate_list *list = &state->candidates[candidate->slot];
        const size_t held = list->items.capacity;

        candidate_list_add(list, candidate);
        state->candidate_bytes += list->items.capacity - held;
        if (!bytes_check(&list->items, err))
            return false;
    }
    return true;
}
