#include "engines/scan/skipping.h"

#include <stdlib.h>

#include "engines/scan/qgrams.h"

/* The first round takes half as many again as are wanted, and these. */
#define SPARE_FIRST_SPANS 4
/* With fewer relatives than this share of the spans, little is lost if the query is scanned again. */
#define LEAST_RELATED_SHARE 0.02
#define MOST_STRANGERS_SHARE 0.99
/* Chosen spans go through the pairwise engine, or as one query through the scan. With more than this share of them a
 * whole scan is faster, but on a CPU only if the query is short. */
#define MOST_CHOSEN_SHARE 0.25
#define SHORT_QUERY_ROWS 100

enum skipping_stage { STAGE_NEXT_SPANS, STAGE_BOUNDS, STAGE_FIRST_ROUND, STAGE_SECOND_ROUND };

struct skipping_query {
    struct bytes chosen;
    int64_t chosen_from; /* Of the spans in hand, those whose bound is at least this have been chosen. */
    int64_t bound;
};

struct skipping {
    const struct scan_job *job;
    struct best_hits *best;
    struct qgram_bounds *bounds;
    enum skipping_stage stage;
    size_t spans_done, span_count; /* The second are those in hand. */
    double cells;
    struct skipping_query queries[];
};

/* Queries whose hits compete, such as the two strands of one. */
struct rivals {
    struct skipping *skipping;
    size_t first, end;
};

struct skipping *skipping_create(const struct scan_job *job, struct best_hits *best, struct error *err)
{
    struct skipping *skipping = allocate(1, sizeof *skipping + job->query_count * sizeof *skipping->queries, err);

    if (!skipping)
        return NULL;
    *skipping = (struct skipping){ job, best, .bounds = qgram_bounds_create(job, err) };
    for (size_t query = 0; query < job->query_count; query++)
        skipping->queries[query].bound = INT64_MIN;
    if (skipping->bounds)
        return skipping;
    skipping_destroy(skipping);
    return NULL;
}

void skipping_destroy(struct skipping *skipping)
{
    if (!skipping)
        return;
    for (size_t query = 0; query < skipping->job->query_count; query++)
        bytes_free(&skipping->queries[query].chosen);
    qgram_bounds_destroy(skipping->bounds);
    free(skipping);
}

static size_t count_reaching(struct rivals rivals, int64_t least)
{
    size_t count = 0;

    for (size_t query = rivals.first; query < rivals.end; query++)
        count += qgram_bounds_count(rivals.skipping->bounds, query, least);
    return count;
}

static size_t count_scoring(struct rivals rivals, int64_t least)
{
    size_t count = 0;

    for (const struct best_hits *best = rivals.skipping->best + rivals.first; best < rivals.skipping->best + rivals.end;
         best++)
        for (size_t i = 0; i < BYTES_COUNT(&best->hits, struct scan_hit); i++)
            count += BYTES_ITEMS(&best->hits, struct scan_hit)[i].score >= least;
    return count;
}

/* The highest score, from `least` up, at which `count` gives `wanted` or more; `least` if there is none. */
static int64_t highest_with(struct rivals rivals, size_t (*count)(struct rivals, int64_t), size_t wanted, int64_t least)
{
    int64_t too_high = least + 1;

    for (size_t query = rivals.first; query < rivals.end; query++)
        too_high = MAX(too_high, qgram_perfect_score(rivals.skipping->bounds, query) + 1);
    if (count(rivals, least + 1) < wanted)
        return least;
    while (least + 1 < too_high) {
        const int64_t middle = least + (too_high - least) / 2;

        *(count(rivals, middle) >= wanted ? &least : &too_high) = middle;
    }
    return least;
}

/* No lower score is wanted among the best `keep`, by the scores so far. */
static int64_t needed_score(struct rivals rivals, size_t keep)
{
    const struct scan_skipping *wishes = &rivals.skipping->job->skipping;
    int64_t least = INT64_MAX;

    for (size_t query = rivals.first; query < rivals.end; query++)
        least = MIN(least, rivals.skipping->job->queries[query].least_score);
    return highest_with(rivals, count_scoring, keep, least + wishes->margin) - wishes->margin;
}

static double share_of(struct rivals rivals, size_t count)
{
    return (double)count / (double)((rivals.end - rivals.first) * rivals.skipping->span_count);
}

/* Chooses those of the spans with a bound of `least` or more that are left, unless a whole scan would be faster. */
static void choose(struct rivals rivals, int64_t least, size_t count, const struct device *device)
{
    struct skipping *skipping = rivals.skipping;
    const struct scan_job *job = skipping->job;
    const bool scans_lists = scan_takes_lists(job, device) && job->queries[rivals.first].length >= SHORT_QUERY_ROWS;

    if (!count || (!scans_lists && count > job->skipping.keep && share_of(rivals, count) > MOST_CHOSEN_SHARE))
        return;
    for (size_t query = rivals.first; query < rivals.end; query++) {
        struct skipping_query *own = &skipping->queries[query];

        qgram_bounds_list(skipping->bounds, query, least, own->chosen_from, &own->chosen);
        own->chosen_from = MIN(own->chosen_from, least);
        for (size_t i = 0; i < BYTES_COUNT(&own->chosen, uint32_t); i++)
            skipping->cells +=
                (double)job->queries[query].length * job->part->spans[BYTES_ITEMS(&own->chosen, uint32_t)[i]].length;
    }
}

static void choose_first(struct rivals rivals, const struct device *device)
{
    struct skipping *skipping = rivals.skipping;
    const size_t wanted = skipping->job->skipping.keep * 3 / 2 + SPARE_FIRST_SPANS;
    int64_t least =
        MAX(qgram_kinship_score(skipping->bounds, rivals.first), needed_score(rivals, skipping->job->skipping.keep));
    size_t count = count_reaching(rivals, least);

    for (size_t query = rivals.first; query < rivals.end; query++)
        skipping->queries[query].chosen_from = INT64_MAX;
    if (count > wanted) {
        least = highest_with(rivals, count_reaching, wanted, least);
        count = count_reaching(rivals, least);
    }
    choose(rivals, least, count, device);
}

/* The lowest bound to choose for a query with few relatives: that of kinship, unless a lower one settles its list. */
static int64_t least_among_strangers(struct rivals rivals, int64_t kinship)
{
    const int64_t needed = needed_score(rivals, rivals.skipping->job->skipping.listed);

    return needed < kinship && share_of(rivals, count_reaching(rivals, needed)) <= MOST_STRANGERS_SHARE ? needed
                                                                                                        : kinship;
}

static void choose_second(struct rivals rivals, const struct device *device)
{
    struct skipping *skipping = rivals.skipping;
    const int64_t needed = needed_score(rivals, skipping->job->skipping.keep);
    const int64_t kinship = qgram_kinship_score(skipping->bounds, rivals.first);
    const int64_t chosen_from = skipping->queries[rivals.first].chosen_from;
    const bool has_few_relatives =
        needed < kinship && share_of(rivals, count_reaching(rivals, kinship)) < LEAST_RELATED_SHARE;
    const int64_t least = has_few_relatives ? least_among_strangers(rivals, kinship) : needed;

    if (least < chosen_from)
        choose(rivals, least, count_reaching(rivals, least), device);
    for (size_t query = rivals.first; query < rivals.end; query++) {
        struct skipping_query *own = &skipping->queries[query];

        own->bound = MAX(own->bound, qgram_bounds_highest(skipping->bounds, query, own->chosen_from));
        /* Then a screen can rule most of them out. */
        if (own->chosen.size)
            skipping->best[query].least_score = MAX(skipping->best[query].least_score, least);
    }
}

static bool choose_round(struct skipping *skipping, const struct device *device, struct error *err)
{
    const struct scan_job *job = skipping->job;

    for (size_t first = 0; first < job->query_count; first += job->skipping.rivals) {
        const struct rivals rivals = { skipping, first, first + job->skipping.rivals };

        (skipping->stage == STAGE_FIRST_ROUND ? choose_first : choose_second)(rivals, device);
    }
    for (size_t query = 0; query < job->query_count; query++)
        if (!bytes_check(&skipping->queries[query].chosen, err))
            return false;
    return true;
}

enum step skipping_step(struct skipping *skipping, struct worker *worker, struct error *err)
{
    const struct scan_job *job = skipping->job;

    if (skipping->stage == STAGE_NEXT_SPANS) {
        skipping->spans_done += skipping->span_count;
        skipping->span_count = qgram_bounds_begin(skipping->bounds, job->first_span + skipping->spans_done,
                                                  job->span_count - skipping->spans_done);
        if (!skipping->span_count)
            return STEP_DONE;
        skipping->stage = STAGE_BOUNDS;
    }
    if (skipping->stage == STAGE_BOUNDS) {
        const enum step step = qgram_bounds_step(skipping->bounds, worker, err);

        skipping->stage = step == STEP_DONE ? STAGE_FIRST_ROUND : STAGE_BOUNDS;
        return step == STEP_FAILED ? STEP_FAILED : STEP_PAUSED;
    }
    const bool ok = choose_round(skipping, worker_device(worker), err);
    skipping->stage = skipping->stage == STAGE_FIRST_ROUND ? STAGE_SECOND_ROUND : STAGE_NEXT_SPANS;
    return ok ? STEP_PAUSED : STEP_FAILED;
}

struct bytes *skipping_chosen(struct skipping *skipping, size_t query)
{
    return &skipping->queries[query].chosen;
}

int64_t skipping_bound(const struct skipping *skipping, size_t query)
{
    return skipping->queries[query].bound;
}

double skipping_cells(const struct skipping *skipping)
{
    return skipping->cells;
}

size_t skipping_spans_done(const struct skipping *skipping)
{
    return skipping->spans_done;
}

uint64_t skipping_memory(const struct skipping *skipping)
{
    return qgram_bounds_memory(skipping->bounds);
}
