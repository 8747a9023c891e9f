/* A shard scores its spans, a stretch at a time. Its partial result is an array of struct candidate, and then the
 * cells that it scored as a double. */
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "search/skipping.h"
#include "search/stages.h"

#define FEW_ROWS 600
/* Each round of a trace waits for a GPU several times, however few its queries are. */
#define GPU_TRACE_SLICES 4
/* The scan keeps every span that ties for the last place until its stretch ends. */
#define MOST_STRETCH_SPANS ((size_t)1 << 20)
/* About how many spans of a query pass a threshold of significance, for the scan to plan by. */
#define LIKELY_SIGNIFICANT_SPANS 10
/* A scan that skips marks the spans' q-grams anew for each batch, and one of a small database needs many queries to
 * fill its lanes. So they join batches: into about so many, of at least so many rows, until they have so many profiles
 * or rows. */
#define JOINED_BATCHES 8
#define LEAST_JOINED_ROWS 16384
#define MOST_JOINED_ROWS ((uint64_t)1 << 19)
#define MOST_JOINED_PROFILES 4096
#define MOST_LETTERS_IN_SMALL_DATABASE 500000
#define MOST_RECORDS_IN_SMALL_DATABASE 1024
/* The more spans it sees at once, the more its best hits rule out. So a unit of its phase is so many of a layout's. */
#define SKIPPING_UNITS 256
/* About how many times as fast as a whole scan it is. */
#define SKIPPING_SPEED 32

/* The pass's queries that one of the search's batches holds, or several with the same windows. Its units are those of
 * batch_letters(), padded to whole units of the phase. */
struct planned_batch {
    uint64_t batch;
    uint64_t first_slot, first_unit;
    uint64_t rows;
    double cost_before;
};

/* The phase's input. One more batch holds the totals, and then come the queries' indexes as uint32_t. */
struct scan_plan {
    struct statistics statistics;
    uint64_t depth, skips, batch_count;
    struct planned_batch batches[];
};

static const struct scan_plan *plan_of(const struct phase *phase)
{
    return BYTES_ITEMS(&phase->input, const struct scan_plan);
}

static uint64_t unit_size(const struct scan_plan *plan)
{
    return plan->skips ? SKIPPING_UNITS : 1;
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

/* Fills in the batch that begins at `planned->first_slot`, and returns the slot after its last. */
static size_t plan_batch(const struct search *search, const struct search_state *state, uint64_t wanted_rows,
                         struct planned_batch *planned)
{
    const struct query_batch *batch = &search->batches[planned->batch];
    size_t slot = planned->first_slot;

    for (planned->rows = 0; slot < state->count; slot++) {
        const struct query_batch *previous = batch;

        while (batch->first + batch->count <= pass_place(state, slot))
            batch++;
        if (slot > planned->first_slot && batch != previous &&
            (planned->rows >= wanted_rows || batch->windows != previous->windows ||
             (slot - planned->first_slot) * search->profiles.per_query >= MOST_JOINED_PROFILES))
            break;
        planned->batch = (uint64_t)(batch - search->batches);
        planned->rows += query_rows(&search->profiles, search->order[pass_place(state, slot)]);
    }
    return slot;
}

/* Up to how many rows batches are joined. Those that are scanned again have lost most of their queries. */
static uint64_t joined_rows(const struct search *search, const struct search_state *state)
{
    const uint64_t rows = search->profiles.queries->letter_count * search->profiles.per_query;
    const struct sequence_set *records = search->database.records;

    if (is_skipping(search, state) ||
        (records->letter_count <= MOST_LETTERS_IN_SMALL_DATABASE && records->count <= MOST_RECORDS_IN_SMALL_DATABASE))
        return MIN(MAX(rows / JOINED_BATCHES, LEAST_JOINED_ROWS), MOST_JOINED_ROWS);
    return state->has_skipped ? LEAST_BATCH_ROWS : 0;
}

void scan_stage_plan(const struct search *search, const struct search_state *state, struct phase *next)
{
    const struct scan_plan head = { state->statistics, .depth = state->depth, .skips = is_skipping(search, state) };
    struct planned_batch planned = { 0 };
    uint64_t batch_count = 0;

    bytes_append(&next->input, &head, sizeof head);
    for (size_t slot = 0; slot < state->count; batch_count++) {
        slot = plan_batch(search, state, joined_rows(search, state), &planned);

        const struct query_batch *batch = &search->batches[planned.batch];
        bytes_append(&next->input, &planned, sizeof planned);
        planned.first_slot = slot;
        planned.first_unit += round_up(batch_units(search, batch), unit_size(&head));
        planned.cost_before += (double)planned.rows * (double)batch_letters(search, batch, batch_units(search, batch));
    }
    bytes_append(&next->input, &planned, sizeof planned);
    for (size_t slot = 0; slot < state->count; slot++)
        bytes_append(&next->input, &search->order[pass_place(state, slot)], sizeof(uint32_t));
    if (next->input.failed)
        return;
    BYTES_ITEMS(&next->input, struct scan_plan)->batch_count = batch_count;
    next->step = STAGE_SCAN;
    next->rate_class = head.skips ? RATE_SKIPPING : rate_class_of(search, plan_of(next)->batches);
    next->units = planned.first_unit / unit_size(&head);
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

static double cost_before(const struct search *search, const struct scan_plan *plan, uint64_t unit)
{
    const struct planned_batch *planned = batch_of(plan, unit);
    const struct query_batch *batch = &search->batches[planned->batch];
    const uint64_t letters = batch_letters(search, batch, MIN(unit - planned->first_unit, batch_units(search, batch)));

    return (planned->cost_before + (double)planned->rows * (double)letters) / (plan->skips ? SKIPPING_SPEED : 1);
}

double scan_stage_cost(const struct search *search, const struct phase *phase, uint64_t units)
{
    return cost_before(search, plan_of(phase), units * unit_size(plan_of(phase)));
}

/* The scan does best with many spans at once, and pauses between strips of the queries. */
double scan_stage_stretch(const struct search *search, const struct phase *phase, uint64_t first,
                          const struct device *device)
{
    if (phase->step == STAGE_TRACE && !device->is_cpu)
        return GPU_TRACE_SLICES;
    if (phase->step != STAGE_SCAN || plan_of(phase)->skips)
        return 1;
    return fmax((double)batch_of(plan_of(phase), first)->rows / scan_slice_rows(device, search->database.records), 1);
}

struct range scan_stage_block(const struct phase *phase, uint64_t unit)
{
    if (phase->step != STAGE_SCAN || plan_of(phase)->skips)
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
    uint64_t first, units, shard_end; /* As the plan counts units; `units` is 0 between stretches. */
    const struct planned_batch *planned;
    struct candidate_limits limits;
    struct scan_job job;
    struct bytes queries, profiles; /* struct scan_query and struct scanned_profile, for each row of the job. */
    struct scan_run *run;
    struct threshold_memo thresholds;
    double cells; /* Of the shard so far. */
};

static void discard_stretch(void *resume)
{
    struct stretch *stretch = resume;

    scan_run_destroy(stretch->run);
    bytes_free(&stretch->queries);
    bytes_free(&stretch->profiles);
    free(stretch);
}

static struct scanned_profile profile_at(const struct stretch *stretch, size_t row)
{
    return BYTES_ITEMS(&stretch->profiles, struct scanned_profile)[row];
}

static void add_profiles(const struct search *search, const struct scan_plan *plan, uint32_t slot,
                         struct stretch *stretch)
{
    const uint32_t query = query_at(plan, slot);
    const int32_t reached = plan->depth == 0 ? search->floors[query] : INT32_MIN;
    struct assessor assessor;

    assessor_init(&assessor, search, &plan->statistics, query, &stretch->thresholds);
    for (uint32_t index = 0; index < search->profiles.per_query; index++) {
        const struct query_profile profile = query_profile_at(&search->profiles, query, index);
        const int32_t least = assessor_least_score(&assessor, &profile);

        if (!profile.length)
            continue;
        bytes_append(&stretch->queries,
                     &(struct scan_query){ profile.letters, profile.length, profile.is_reverse, MAX(least, reached),
                                           profile.scores, assessor.in_doubt },
                     sizeof(struct scan_query));
        bytes_append(&stretch->profiles, &(struct scanned_profile){ slot, index, reached > least },
                     sizeof(struct scanned_profile));
    }
}

static bool begin_stretch(const struct search *search, const struct shard *shard, struct stretch *stretch,
                          struct error *err)
{
    const struct scan_plan *plan = plan_of(shard->phase);
    const uint64_t first = stretch->first;
    const struct planned_batch *planned = stretch->planned = batch_of(plan, first);
    const struct span_layout *windows = search->batches[planned->batch].windows;
    const bool is_long = first - planned->first_unit < windows->units;
    const uint64_t unit = first - planned->first_unit - (is_long ? 0 : windows->units);
    const struct span_part *part = span_layout_part(is_long ? windows : search->short_records, unit);
    const size_t first_span = (unit - part->first_unit) * UNIT_SPANS;

    stretch->limits = candidate_limits_at(search, (unsigned)plan->depth);
    stretch->units =
        MIN(stretch->shard_end - first, divide_up(MIN(part->count - first_span, MOST_STRETCH_SPANS), UNIT_SPANS));
    stretch->job = (struct scan_job){
        .scoring = search->scoring,
        .mode = search->parameters.mode,
        .targets = search->database.records,
        .part = part,
        .first_span = first_span,
        .span_count = MIN(stretch->units * UNIT_SPANS, part->count - first_span),
        /* The best windows may all be of one target, and then say nothing of the others. */
        .keep =
            is_long ? SIZE_MAX : MIN(stretch->limits.targets, stretch->limits.hits) * search->database.reading.frames,
        .likely_hits = search->parameters.max_evalue <= 1 ? LIKELY_SIGNIFICANT_SPANS : 0,
        .skipping = plan->skips ? skipping_for(search, is_long) : (struct scan_skipping){ 0 },
        .hints = search->hints,
    };
    stretch->queries.size = stretch->profiles.size = 0;
    for (uint64_t slot = planned->first_slot; slot < planned[1].first_slot; slot++)
        add_profiles(search, plan, (uint32_t)slot, stretch);
    stretch->job.queries = BYTES_ITEMS(&stretch->queries, struct scan_query);
    stretch->job.query_count = BYTES_COUNT(&stretch->queries, struct scan_query);
    return bytes_check(&stretch->queries, err) && bytes_check(&stretch->profiles, err) &&
           (!stretch->job.query_count || (stretch->run = scan_run_create(&stretch->job, err)));
}

static void offer_hits(const struct search *search, const struct stretch *stretch, size_t row,
                       struct candidate_list *list)
{
    const struct scanned_profile profile = profile_at(stretch, row);
    const struct span_part *part = stretch->job.part;
    const unsigned frames = search->database.reading.frames;
    size_t count;
    const struct scan_hit *hits = scan_run_hits(stretch->run, row, &count);

    for (const struct scan_hit *hit = hits; hit < hits + count; hit++) {
        const uint32_t record = part->targets[hit->span], begin = span_begin(stretch->job.targets, part, hit->span);

        candidate_list_add(list, &(struct candidate){ profile.slot, record / frames, begin,
                                                      begin + part->spans[hit->span].length, hit->score,
                                                      (uint16_t)matrix_of(search, profile.index, record % frames),
                                                      CANDIDATE_SPAN });
    }

    const int32_t bound = scan_run_bound(stretch->run, row);
    if (bound > INT32_MIN || profile.is_raised)
        candidate_list_add(list, &(struct candidate){ profile.slot,
                                                      .score = MAX(bound, stretch->job.queries[row].least_score - 1),
                                                      .kind = CANDIDATE_BOUND });
}

static bool finish_stretch(const struct search *search, struct shard *shard, struct stretch *stretch, struct error *err)
{
    const struct scan_plan *plan = plan_of(shard->phase);

    for (size_t row = 0; row < stretch->job.query_count;) {
        const uint32_t slot = profile_at(stretch, row).slot;
        _Atomic int32_t *floor = &search->floors[query_at(plan, slot)];
        struct candidate_list list = { search, &stretch->limits, .in_doubt = stretch->job.queries[row].in_doubt };

        for (; row < stretch->job.query_count && profile_at(stretch, row).slot == slot; row++)
            offer_hits(search, stretch, row, &list);
        if (!candidate_list_finish(&list, &shard->partial, err))
            return false;
        /* Of two shards that end at once the lower may win, which only costs time. */
        if (plan->depth == 0 && !plan->skips && list.has_bound && list.bound.score >= *floor)
            *floor = list.bound.score + (list.bound.target == 0);
    }
    stretch->cells += stretch->run ? scan_run_cells(stretch->run) : 0;
    scan_run_destroy(stretch->run);
    stretch->run = NULL;
    stretch->first += stretch->units;
    if (stretch->first == stretch->planned->first_unit + batch_units(search, &search->batches[stretch->planned->batch]))
        stretch->first = stretch->planned[1].first_unit;
    stretch->units = 0;
    return true;
}

static double progress_of(const struct search *search, const struct shard *shard, const struct stretch *stretch)
{
    const struct scan_plan *plan = plan_of(shard->phase);
    const double before = scan_stage_cost(search, shard->phase, shard->range.first);
    const double done = cost_before(search, plan, stretch->first);
    const double running = cost_before(search, plan, stretch->first + stretch->units) - done;
    const double whole = cost_before(search, plan, stretch->shard_end) - before;

    return (done - before + (stretch->run ? scan_run_progress(stretch->run) : 0) * running) / fmax(whole, 1);
}

enum step scan_stage_run(const struct search *search, struct shard *shard, struct error *err)
{
    struct stretch *stretch = shard->resume;

    if (!stretch) {
        if (!(shard->resume = stretch = allocate(1, sizeof *stretch, err)))
            return STEP_FAILED;
        shard->discard = discard_stretch;
        stretch->first = shard->range.first * unit_size(plan_of(shard->phase));
        stretch->shard_end = stretch->first + shard->range.count * unit_size(plan_of(shard->phase));
    }

    enum step step;
    do {
        if (!stretch->units && !begin_stretch(search, shard, stretch, err))
            return STEP_FAILED;
        step = stretch->run ? scan_run_step(stretch->run, shard->worker, shard->deadline, err) : STEP_DONE;
        if (step == STEP_FAILED || (step == STEP_DONE && !finish_stretch(search, shard, stretch, err)))
            return STEP_FAILED;
    } while (step == STEP_DONE && stretch->first < stretch->shard_end && clock_seconds() < shard->deadline);
    shard->memory = stretch->run ? scan_run_memory(stretch->run) : 0;
    shard->progress = progress_of(search, shard, stretch);
    if (stretch->first < stretch->shard_end)
        return STEP_PAUSED;
    bytes_append(&shard->partial, &stretch->cells, sizeof stretch->cells);
    return STEP_DONE;
}

bool scan_stage_merge(struct search_state *state, const struct bytes *partial, struct error *err)
{
    double cells;

    if (partial->size % sizeof(struct candidate) != sizeof cells)
        return error_set(err, ERROR_INTERNAL, "a shard's candidates have the wrong size");
    memcpy(&cells, partial->data + partial->size - sizeof cells, sizeof cells);
    state->scanned_cells += cells;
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
