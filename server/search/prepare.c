/* The first stage: queries become profiles in batches, and targets a database in spans. */
#include <stdlib.h>

#include "search/decoys.h"
#include "search/search.h"

#define MOST_BATCH_ROWS 65536
#define QUERIES_PER_WANTED_BATCH 4
#define MOST_WANTED_BATCHES 48

static uint64_t reach_of(const struct search *search, uint32_t query)
{
    uint64_t reach = 0;

    for (unsigned index = 0; index < search->profiles.per_query; index++) {
        const struct query_profile profile = query_profile_at(&search->profiles, query, index);
        const int64_t bound = search->model ? (int64_t)profile.length * search->model->scoring.best
                                            : query_profile_bound(&search->profiles, &profile, 0, profile.length);

        reach =
            MAX(reach, alignment_reach(search_result_scoring(search), search->parameters.mode, profile.length, bound));
    }
    return reach;
}

static uint64_t farthest_reach(const struct search *search, size_t first, size_t count)
{
    uint64_t reach = 1;

    for (size_t i = first; i < first + count; i++)
        reach = MAX(reach, reach_of(search, search->order[i]));
    return reach;
}

static int compare_longest_first(const void *left, const void *right, void *queries)
{
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const int order = COMPARE(sequence_length(queries, b), sequence_length(queries, a));

    return order ? order : COMPARE(a, b);
}

/* Every shard that holds a part of a batch finds that part's own best hits, which is work done twice. So the queries
 * go into several batches, for workers and nodes to take whole. */
static uint64_t wanted_batch_rows(const struct query_profiles *profiles)
{
    const uint64_t batches = MIN(MAX(profiles->queries->count / QUERIES_PER_WANTED_BATCH, 1), MOST_WANTED_BATCHES);
    const uint64_t rows = profiles->frames->letter_count * (profiles->is_translated ? 1 : profiles->per_query);

    return MIN(MAX(rows / batches, LEAST_BATCH_ROWS), MOST_BATCH_ROWS);
}

/* Takes queries into `batch` and returns their rows. A GPU takes profiles two at a time, so it ends on an even count.
 */
static uint64_t fill_batch(const struct search *search, struct query_batch *batch)
{
    const struct query_profiles *profiles = &search->profiles;
    const uint64_t wanted = wanted_batch_rows(profiles);
    uint64_t rows = 0;

    while (batch->first + batch->count < profiles->queries->count &&
           batch->count * profiles->per_query < MOST_BATCH_PROFILES &&
           (rows < wanted || (rows < MOST_BATCH_ROWS && batch->count * profiles->per_query % 2)))
        rows += query_rows(profiles, search->order[batch->first + batch->count++]);
    return rows;
}

uint64_t batch_letters(const struct search *search, const struct query_batch *batch, uint64_t units)
{
    const uint64_t windows = MIN(units, batch->windows->units);

    return batch->windows->letters_before[windows] + search->short_records->letters_before[units - windows];
}

/* Then the scan fills its lanes with them. Profiles cannot do that, and skipping needs short windows. */
static bool has_many_queries(const struct search *search, const struct query_batch *batch)
{
    return !search->model && !search->parameters.skips_spans &&
           batch->count * search->profiles.per_query >= SCAN_MANY_QUERIES;
}

static bool make_batches(struct search *search, struct error *err)
{
    const struct sequence_set *records = search->database.records;
    const bool has_long_records = !spans_keep_whole(records, records->longest);
    struct bytes batches = { 0 };
    bool ok = true;

    for (struct query_batch batch = { 0 }; ok && batch.first < search->profiles.queries->count;) {
        const uint64_t rows = fill_batch(search, &batch);

        batch.windows =
            spans_of_long_targets(records, has_long_records ? farthest_reach(search, batch.first, batch.count) : 1,
                                  has_many_queries(search, &batch), err);
        if ((ok = batch.windows != NULL)) {
            search->scan_cost += (double)rows * (double)batch_letters(search, &batch, batch_units(search, &batch));
            bytes_append(&batches, &batch, sizeof batch);
        }
        batch = (struct query_batch){ .first = batch.first + batch.count };
    }
    search->batches = BYTES_ITEMS(&batches, struct query_batch);
    search->batch_count = BYTES_COUNT(&batches, struct query_batch);
    return ok && bytes_check(&batches, err);
}

static bool make_model(struct search *search, struct error *err)
{
    return (search->model = allocate(1, sizeof *search->model, err)) &&
           (profile_model_init(search->model, search->scoring) ||
            error_set(err, ERROR_INTERNAL, "the scoring allows no profiles"));
}

bool search_prepare(struct search *search, const struct search_parameters *parameters, const struct scoring *scoring,
                    const struct sequence_set *queries, const struct msa *alignment, const struct sequence_set *targets,
                    struct error *err)
{
    const size_t floor_count = queries->count * parameters->iterations;

    memcpy(&search->parameters, parameters, sizeof *parameters);
    search->scoring = scoring;
    search->alignment = alignment;
    if ((alignment || parameters->iterations > 1) && !make_model(search, err))
        return false;
    if (!query_profiles_init(&search->profiles, queries, parameters, scoring, err) ||
        !(search->floors = allocate(floor_count, sizeof *search->floors, err)) ||
        !(search->hints = allocate(1, sizeof *search->hints, err)) ||
        !(search->places = allocate(queries->count, sizeof *search->places, err)) ||
        !(search->order = allocate(queries->count, sizeof *search->order, err)))
        return false;
    for (uint32_t query = 0; query < queries->count; query++)
        search->order[query] = query;
    for (size_t i = 0; i < floor_count; i++)
        atomic_init(&search->floors[i], INT32_MIN);
    qsort_r(search->order, queries->count, sizeof *search->order, compare_longest_first, (void *)queries);
    for (uint32_t place = 0; place < queries->count; place++)
        search->places[search->order[place]] = place;
    search->profiles.places = search->places;

    const uint64_t reach = parameters->has_circles ? farthest_reach(search, 0, queries->count) : 0;
    if (!target_database_init(&search->database, targets, parameters, reach, err) ||
        !(search->short_records = spans_of_short_targets(search->database.records, err)) ||
        (search->model &&
         !(search->decoys = decoys_of(&search->database, scoring->alphabet, search->model->has_context, err))))
        return false;
    search->size = target_database_size(&search->database, search->profiles.per_query, search->short_records->shortest);
    return make_batches(search, err);
}

uint64_t search_memory(const struct search *search)
{
    const struct target_database *database = &search->database;

    return search->profiles.queries->count *
               (2 * sizeof *search->order + search->parameters.iterations * sizeof *search->floors) +
           (search->model ? decoys_memory() : 0) + query_profiles_memory(&search->profiles) +
           frames_memory(database->targets, database->reading);
}

void search_clear(struct search *search)
{
    free(search->model);
    free(search->order);
    free(search->places);
    free(search->batches);
    free(search->floors);
    free(search->hints);
}
