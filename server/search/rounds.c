#include "search/rounds.h"

#include <math.h>
#include <stdlib.h>

#include "search/interval_index.h"

#define MOST_COHORT_ROWS ((uint64_t)1 << 18)
/* Where a list has no threshold, the first scan expects so many chance hits for each place in it. */
#define CHANCE_HITS_PER_PLACE 8

/* Where a hit lay when it first was within `inclusion_evalue`. */
struct entry {
    struct locus locus;
    uint8_t round;
};

struct query_rounds {
    struct bytes profile; /* As profile_table_add() takes it. */
    struct profile_fit fit;
    struct bytes entries;
    bool has_ended, has_converged;
};

static struct query_rounds *query_at(const struct rounds *rounds, uint32_t place)
{
    return &rounds->queries[place - rounds->first_place];
}

/* Cohorts. */

static void free_cohort(struct rounds *rounds)
{
    for (size_t i = 0; rounds->queries && i < rounds->count; i++) {
        bytes_free(&rounds->queries[i].profile);
        bytes_free(&rounds->queries[i].entries);
    }
    free(rounds->queries);
    rounds->queries = NULL;
    rounds->query_bytes = 0;
}

static bool make_first_profile(const struct search *search, struct rounds *rounds, uint32_t place, struct error *err)
{
    const struct query_profile query = query_profile_at(&search->profiles, search->order[place], 0);
    struct bytes *profile = &query_at(rounds, place)->profile;
    int8_t *scores = bytes_extend(profile, (size_t)query.length * SCORING_ROW);

    if (!scores)
        return error_no_memory(err);
    rounds->query_bytes += profile->capacity;
    if (search->alignment)
        return profile_build(search->model, search->alignment, query.letters, scores, NULL, err);

    struct msa alone = { .columns = query.length, .has_seed = true };
    msa_add_sequence(&alone, query.letters);
    const bool ok = msa_check(&alone, err) && profile_build(search->model, &alone, query.letters, scores, NULL, err);

    msa_free(&alone);
    return ok;
}

static bool begin_cohort(const struct search *search, struct rounds *rounds, struct bytes *waiting, struct error *err)
{
    const uint64_t total = search->profiles.queries->count;
    uint32_t place = rounds->first_place + rounds->count;

    free_cohort(rounds);
    rounds->first_place = place;
    rounds->number = 1;
    for (uint64_t rows = 0; place < total && (!search->model || rows < MOST_COHORT_ROWS); place++) {
        bytes_append(waiting, &place, sizeof place);
        rows += search->model ? query_rows(&search->profiles, search->order[place]) : 0;
    }
    rounds->count = place - rounds->first_place;
    if (!search->model || !rounds->count)
        return true;
    bool ok = (rounds->queries = allocate(rounds->count, sizeof *rounds->queries, err)) != NULL;

    while (ok && place > rounds->first_place)
        ok = make_first_profile(search, rounds, --place, err);
    return ok;
}

bool rounds_advance(const struct search *search, struct rounds *rounds, struct bytes *waiting, struct error *err)
{
    if (!rounds->going_on.size)
        return begin_cohort(search, rounds, waiting, err) && bytes_check(waiting, err);
    rounds->number++;
    bytes_append(waiting, rounds->going_on.data, rounds->going_on.size);
    rounds->going_on.size = 0;
    return bytes_check(waiting, err);
}

/* A round's search. */

bool rounds_make_table(const struct search *search, struct rounds *rounds, const uint32_t *places, size_t count,
                       struct error *err)
{
    rounds->table.size = 0;
    if (!search->model)
        return true;
    profile_table_begin(&rounds->table, places[0], places[count - 1] - places[0] + 1);
    for (const uint32_t *place = places; place < places + count; place++) {
        const struct query_rounds *query = query_at(rounds, *place);

        profile_table_add(&rounds->table, &search->profiles, search->order[*place], &query->profile, &query->fit);
    }
    return bytes_check(&rounds->table, err);
}

void rounds_set_fit(struct rounds *rounds, uint32_t place, const struct profile_fit *fit)
{
    query_at(rounds, place)->fit = *fit;
}

/* The end of a phase's input. The table comes before it. */
struct round_label {
    uint64_t table_size;
    uint32_t number, depth, goal, unused;
};

static void aim_at_inclusion(struct search_parameters *parameters)
{
    parameters->has_min_score = parameters->keeps_copies = false;
    parameters->min_score = -INT32_MAX;
    parameters->max_evalue = parameters->inclusion_evalue;
    parameters->min_identity = parameters->min_query_coverage = parameters->min_target_coverage = 0;
    parameters->cull = parameters->hits_per_target = 0;
    parameters->top = parameters->max_targets = MOST_INCLUDED;
}

/* Room for so many hits and no threshold would keep nearly every target, so the first scan has one. */
static void aim_at_both(struct search_parameters *parameters, unsigned depth)
{
    const double places = (double)MIN(parameters->top, parameters->max_targets) + 2;

    parameters->has_min_score = false;
    parameters->min_score = -INT32_MAX;
    parameters->max_evalue = fmax(parameters->inclusion_evalue,
                                  fmin(parameters->max_evalue, depth ? INFINITY : CHANCE_HITS_PER_PLACE * places));
    parameters->hits_per_target = 0;
    parameters->top = MAX(parameters->top, MOST_INCLUDED);
    parameters->max_targets = MAX(parameters->max_targets, MOST_INCLUDED);
}

static struct search search_for(const struct search *whole, struct round_label label, const void *table)
{
    struct search search = *whole;
    struct search_parameters *parameters = &search.parameters;

    if (!whole->model)
        return search;
    search.scoring = &whole->model->scoring;
    search.profiles.table = table;
    if (parameters->iterations == 1)
        return search;
    search.floors += (label.number - 1) * whole->profiles.queries->count;
    search.makes_profiles = label.goal == GOAL_INCLUSION && label.number < parameters->iterations;
    parameters->wants_positions = true;
    if (label.goal == GOAL_INCLUSION)
        aim_at_inclusion(parameters);
    if (label.goal == GOAL_BOTH)
        aim_at_both(parameters, label.depth);
    return search;
}

struct search rounds_search(const struct search *search, const struct rounds *rounds, enum round_goal goal,
                            unsigned depth)
{
    return search_for(search, (struct round_label){ rounds->table.size, rounds->number, depth, goal, 0 },
                      rounds->table.data);
}

void rounds_pack(const struct search *search, const struct rounds *rounds, enum round_goal goal, unsigned depth,
                 struct phase *phase)
{
    if (!search->model)
        return;
    bytes_append(&phase->input, &(uint64_t){ 0 }, -phase->input.size % 8);
    bytes_append(&phase->input, rounds->table.data, rounds->table.size);
    bytes_append(&phase->input, &(struct round_label){ rounds->table.size, rounds->number, depth, goal, 0 },
                 sizeof(struct round_label));
}

struct search round_search_of(const struct search *search, const struct phase *phase)
{
    if (!search->model)
        return *search;
    const struct round_label *label = (const struct round_label *)(phase->input.data + phase->input.size) - 1;

    return search_for(search, *label, (const uint8_t *)label - label->table_size);
}

/* What has entered. */

static bool index_entries(const struct query_rounds *query, struct interval_index *index, struct error *err)
{
    const struct entry *entries = BYTES_ITEMS(&query->entries, struct entry);

    for (uint32_t i = 0; i < BYTES_COUNT(&query->entries, struct entry); i++)
        interval_index_add(index, entries[i].locus.track, entries[i].locus.begin, entries[i].locus.end, i);
    return interval_index_check(index, err);
}

/* Two hits are the same if they share more than half of the shorter one's target range. 0 if none such has entered. */
static uint8_t round_of_entry(const struct query_rounds *query, struct interval_index *index, const struct hit *hit)
{
    const struct locus own = locus_of(hit);
    struct interval_cursor cursor = interval_index_find(index, own.track, own.begin, own.end);
    uint8_t first = 0;

    for (uint32_t item; interval_cursor_next(&cursor, &item);) {
        const struct entry other = BYTES_ITEMS(&query->entries, struct entry)[item];
        if (locus_overlap(own, other.locus) > MIN(own.end - own.begin, other.locus.end - other.locus.begin) / 2)
            first = first ? MIN(first, other.round) : other.round;
    }
    return first;
}

static bool add_entries(struct query_rounds *query, const struct hit *hits, size_t count, uint32_t round,
                        struct error *err)
{
    struct interval_index index = { 0 };
    const bool ok = index_entries(query, &index, err);

    for (const struct hit *hit = hits; ok && hit < hits + count; hit++) {
        const struct entry entry = { locus_of(hit), (uint8_t)round };

        if (!round_of_entry(query, &index, hit))
            bytes_append(&query->entries, &entry, sizeof entry);
    }
    interval_index_free(&index);
    return ok && bytes_check(&query->entries, err);
}

bool rounds_has_ended(const struct search *search, const struct rounds *rounds, uint32_t place)
{
    return search->parameters.iterations == 1 || query_at(rounds, place)->has_ended;
}

bool rounds_include(const struct search *search, struct rounds *rounds, uint32_t place, const struct hit *hits,
                    size_t count, const int8_t *profile, size_t profile_size, struct error *err)
{
    struct query_rounds *query = query_at(rounds, place);
    const size_t size = sequence_length(search->profiles.queries, search->order[place]) * SCORING_ROW;
    const size_t entered = query->entries.size;
    const uint64_t held = query->profile.capacity + query->entries.capacity;

    if (!add_entries(query, hits, count, rounds->number, err))
        return false;
    /* The same profile would find the same hits, as when only copies of the query have entered. */
    query->has_converged =
        query->entries.size == entered || (profile_size && memcmp(profile, query->profile.data, size) == 0);
    query->has_ended = query->has_converged || !profile_size;
    if (!query->has_ended) {
        query->profile.size = 0;
        bytes_append(&query->profile, profile, profile_size);
        bytes_append(&rounds->going_on, &place, sizeof place);
    }
    rounds->query_bytes += query->profile.capacity + query->entries.capacity - held;
    return bytes_check(&query->profile, err) && bytes_check(&rounds->going_on, err);
}

bool rounds_finish_query(const struct search *search, const struct rounds *rounds, uint32_t place,
                         struct search_result *result, struct error *err)
{
    struct query_hits *found = &result->queries[search->order[place]];
    struct interval_index index = { 0 };

    if (search->parameters.iterations == 1)
        return true;
    const struct query_rounds *query = query_at(rounds, place);
    const bool ok = index_entries(query, &index, err);

    found->rounds = (uint8_t)rounds->number;
    found->has_converged = query->has_converged;
    for (size_t i = found->first; ok && i < found->first + found->count; i++) {
        struct hit *hit = hit_list_at(&result->hits, i);
        const uint8_t entered = round_of_entry(query, &index, hit);

        hit->later_rounds = (uint8_t)((entered ? entered : rounds->number) - 1);
    }
    interval_index_free(&index);
    return ok;
}

uint64_t rounds_memory(const struct rounds *rounds)
{
    return (rounds->queries ? rounds->count * sizeof *rounds->queries : 0) + rounds->query_bytes +
           rounds->table.capacity;
}

void rounds_clear(struct rounds *rounds)
{
    free_cohort(rounds);
    bytes_free(&rounds->going_on);
    bytes_free(&rounds->table);
}
