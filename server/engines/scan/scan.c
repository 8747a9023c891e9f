/* The scan's driver: it fills tables of scores with passes that fit the device, keeps the best scores of each table,
 * and computes those that overflowed again in a wider one. */
#include <stdlib.h>

#include "base/clock.h"
#include "device/resident.h"
#include "engines/pairs/pairs.h"
#include "engines/scan/letters.h"
#include "engines/scan/screening.h"
#include "engines/scan/skipping.h"
#include "engines/scan/turning.h"
#include "engines/scan/verify.h"
#include "engines/scan/widths.h"

/* With fewer spans most lanes would idle, and lanes inside each pair are faster. */
#define LEAST_SPANS 8
/* Many DNA queries fill the pairwise engine's lanes instead, so then it takes more. */
#define LEAST_SPANS_FOR_MANY_ON_CPU 48
#define LEAST_SPANS_PER_GPU_UNIT 1
#define MOST_SCRATCH_ON_CPU ((uint64_t)128 << 20)
/* The most that a border takes for each letter, and the letters of padding that a kernel may add to a span's. */
#define BORDER_BYTES 8
#define BORDER_PADDING 40
/* Every span of a table may tie for the last place, and is then listed on the host. */
#define MOST_TABLE_SPANS_ON_CPU ((uint64_t)1 << 18)
/* In a table of one query. Fewer go to the pairwise engine, with those of the other queries. */
#define LEAST_CHOSEN_SPANS 64
#define LEAST_OVERFLOWED_SPANS 24
/* With fewer rows a GPU scans the spans in the time that it takes to mark their q-grams. */
#define LEAST_SKIPPING_ROWS_ON_GPU 4000

/* The spans of one query that wait for a table of their own. */
struct waiting_spans {
    struct bytes spans; /* uint32_t, in order */
    unsigned bits;      /* That they overflowed; 0 if skipping or a screen chose them. */
};

struct scan_run {
    struct scan_job job;
    struct score_extent extent;
    uint64_t rows;
    struct best_hits *best;        /* For each query. */
    struct waiting_spans *waiting; /* Likewise. */
    struct verification *verification;
    struct skipping *skipping;
    struct turning *turning; /* If there is one, it does all the work. */
    bool has_begun;
    bool is_unscanned; /* The verification has every span. */
    double unscanned_cells;
    size_t next_span; /* Of the job's, for the next first table. */

    bool has_table;
    struct scan_pass table; /* All of it as one pass. */
    struct scan_pass pass;  /* The part that is being filled. */
    struct pass_letters letters;
    /* A first table takes every query and a range of spans; a wider one takes one query and a list. */
    size_t table_query;
    struct bytes listed_indexes, listed_spans;
};

/* A query may overhang only a target's true ends, which the kernels cannot tell from a window's. */
static bool suits_kernels(const struct scan_run *run)
{
    const struct scan_job *job = &run->job;
    const uint32_t longest_span = job->part->spans[job->first_span].length;

    return scan_gpu_family.highest_exact(job->scoring, 32) && job->part->count >= LEAST_SPANS &&
           longest_span <= RESIDENT_PIECE_OVERLAP &&
           (job->mode == MODE_LOCAL || (score_range_needed(&run->extent, longest_span) <= SCORING_MOST &&
                                        (job->mode == MODE_SEMIGLOBAL || !job->part->has_windows)));
}

static bool is_faster_in_pairs(const struct scan_job *job, const struct device *device)
{
    const size_t least_spans =
        device->is_cpu ? LEAST_SPANS_FOR_MANY_ON_CPU : (size_t)LEAST_SPANS_PER_GPU_UNIT * device->compute_units;

    return pairs_score_in_bytes(job->scoring) && job->mode == MODE_LOCAL && !job->queries->scores &&
           !job->skipping.keep && job->query_count >= SCAN_MANY_QUERIES && job->part->count < least_spans;
}

enum scan_way scan_run_way(const struct scan_run *run)
{
    return run->turning ? SCAN_TURNED : run->is_unscanned ? SCAN_IN_PAIRS : SCAN_STRAIGHT;
}

double scan_slice_rows(const struct device *device, const struct sequence_set *targets)
{
    const uint64_t gathered = scan_streams_from_pinned(device, targets) ? 0 : scan_streamed_letters(device, targets);

    /* Runs that gather their letters should be about one pass each, so that the device's workers take turns. */
    return scan_family_of(device)->slice_rows(device) *
           (gathered ? 2.0 * RESIDENT_PIECE_LETTERS / (double)gathered : 1);
}

bool scan_warm_up(struct worker *worker, unsigned index)
{
    return scan_family_of(worker_device(worker))->warm_up(worker, index);
}

struct scan_run *scan_run_create(const struct scan_job *job, struct error *err)
{
    struct scan_run *run = allocate(1, sizeof *run, err);

    if (!run)
        return NULL;
    if (!(run->best = allocate(job->query_count, sizeof *run->best, err)) ||
        !(run->waiting = allocate(job->query_count, sizeof *run->waiting, err))) {
        scan_run_destroy(run);
        return NULL;
    }
    run->job = *job;
    run->extent = score_extent_of(job);
    for (size_t i = 0; i < job->query_count; i++) {
        run->best[i] = (struct best_hits){ .least_score = job->queries[i].least_score,
                                           .in_doubt = job->queries[i].in_doubt,
                                           .keep = job->keep };
        run->rows += job->queries[i].length;
    }
    return run;
}

static void end_pass(struct scan_run *run)
{
    buffer_release(run->pass.borders);
    buffer_release(run->pass.border_starts);
    pass_letters_clear(&run->letters);
    free(run->pass.order);
    run->pass = (struct scan_pass){ 0 };
}

static void end_table(struct scan_run *run)
{
    end_pass(run);
    buffer_release(run->table.scores);
    bytes_free(&run->listed_indexes);
    bytes_free(&run->listed_spans);
    run->table = (struct scan_pass){ 0 };
    run->has_table = false;
}

void scan_run_destroy(struct scan_run *run)
{
    if (!run)
        return;
    end_table(run);
    for (size_t i = 0; i < run->job.query_count; i++) {
        bytes_free(&run->best[i].hits);
        bytes_free(&run->waiting[i].spans);
    }
    verification_destroy(run->verification);
    skipping_destroy(run->skipping);
    turning_destroy(run->turning);
    free(run->best);
    free(run->waiting);
    free(run);
}

static uint64_t working_memory(const struct device *device)
{
    return MIN(device->is_cpu ? MOST_SCRATCH_ON_CPU : device->memory_bytes / 16, device->max_buffer_bytes / 2);
}

/* A table's scores may take a quarter of the working memory. */
static size_t most_table_spans(const struct scan_job *job, const struct device *device)
{
    const uint64_t scores = MIN(working_memory(device) / 4 / sizeof(uint32_t), UINT32_MAX);
    const uint64_t spans = MIN(scores / MAX(job->query_count, 1), device->is_cpu ? MOST_TABLE_SPANS_ON_CPU : scores);

    return UNIT_SPANS * MAX(spans / UNIT_SPANS, 1);
}

/* Takes as many of the table's spans from `first` as the rest of that memory holds the borders of; at least one unit.
 */
static void begin_pass(struct scan_run *run, size_t first, const struct device *device)
{
    const uint64_t most_borders = working_memory(device) / 4 * 3 / BORDER_BYTES;
    const struct span *spans = run->table.spans + first;
    const uint64_t streamed = scan_streamed_letters(device, run->job.targets);
    const struct scan_family *family = scan_family_of(device);
    const uint64_t most_letters =
        MIN(streamed ? streamed : UINT64_MAX,
            family->pass_letters ? family->pass_letters(&run->table, spans, run->rows, device) : UINT64_MAX);
    const size_t left = run->table.span_count - first;
    size_t count = UNIT_SPANS;

    for (uint64_t letters = (uint64_t)UNIT_SPANS * spans[0].length; count < left; count += UNIT_SPANS) {
        letters += (uint64_t)UNIT_SPANS * spans[count].length;
        if (letters + count * BORDER_PADDING > most_borders || letters > most_letters)
            break;
    }
    run->pass = run->table;
    run->pass.spans = spans;
    run->pass.span_count = MIN(count, left);
    run->pass.first_score = (uint32_t)first;
}

/* Sets up the next table, if there is one: waiting spans first, so that a query has one list of them at a time. */
static bool begin_table(struct scan_run *run, struct worker *worker, struct error *err)
{
    const struct device *device = worker_device(worker);
    const struct scan_job *job = &run->job;
    struct scan_pass *table = &run->table;
    size_t query = 0;

    while (query < job->query_count && !run->waiting[query].spans.size)
        query++;
    *table =
        (struct scan_pass){ .scoring = job->scoring, .mode = job->mode, .has_profiles = job->queries->scores != NULL };
    if (query < job->query_count) {
        run->table_query = query;
        run->listed_indexes = run->waiting[query].spans;
        run->waiting[query].spans = (struct bytes){ 0 };
        table->bits = choose_bits(&run->extent, scan_family_of(device), 2 * run->waiting[query].bits, 0);
        table->query_count = 1;
        table->span_count = BYTES_COUNT(&run->listed_indexes, uint32_t);
        for (size_t i = 0; i < table->span_count; i++)
            bytes_append(&run->listed_spans, &job->part->spans[BYTES_ITEMS(&run->listed_indexes, uint32_t)[i]],
                         sizeof(struct span));
        table->spans = BYTES_ITEMS(&run->listed_spans, struct span);
        table->is_screen =
            !run->waiting[query].bits && should_screen_chosen(table, run->best[query].least_score, device);
    } else if (!run->skipping && run->next_span < job->span_count) {
        run->table_query = 0;
        table->query_count = job->query_count;
        table->spans = job->part->spans + job->first_span + run->next_span;
        table->span_count = MIN(job->span_count - run->next_span, most_table_spans(job, device));
        table->bits = choose_bits(&run->extent, scan_family_of(device), atomic_load(&job->hints->least_bits),
                                  table->spans[0].length);
        table->bias = (uint32_t)score_bias(&run->extent, table->spans[0].length);
        if (job->mode != MODE_LOCAL)
            keep_to_wide_spans(&run->extent, scan_family_of(device), table);
        table->is_screen = should_screen(job, table, run->rows, device);
        run->next_span += table->span_count;
    } else {
        return true;
    }
    table->queries = job->queries + run->table_query;
    table->score_stride = (uint32_t)table->span_count;
    run->has_table = true;

    const size_t size = table->query_count * table->span_count * sizeof(uint32_t);
    if (!bytes_check(&run->listed_spans, err) || !(table->scores = buffer_create(worker, size, err)))
        return false;
    begin_pass(run, 0, device);
    return buffer_zero(worker, table->scores, size, err);
}

static bool pick_exact(const struct scan_run *run, const struct score_table *table, struct worker *worker,
                       struct bytes *picked, struct error *err)
{
    const struct best_hits *best = run->best + run->table_query;
    uint32_t *least = allocate(table->query_count, sizeof *least, err);
    bool is_any_in_doubt = false;

    for (size_t i = 0; least && i < table->query_count; i++)
        least[i] = score_table_least(table, best[i].least_score);
    bool ok = least && select_scores(table, worker, run->job.keep, least, picked, err);
    for (size_t i = 0; ok && i < table->query_count; i++) {
        const uint32_t wanted = score_table_least(table, MAX(best[i].least_score, best[i].in_doubt.from));

        if (wanted < least[i] && score_range_holds(best[i].in_doubt, (int64_t)least[i] - run->table.bias)) {
            least[i] = wanted;
            is_any_in_doubt = true;
        }
    }
    if (ok && is_any_in_doubt) {
        picked->size = 0;
        ok = select_scores(table, worker, SIZE_MAX, least, picked, err);
    }
    free(least);
    return ok;
}

static bool collect_exact(struct scan_run *run, const struct score_table *table, struct worker *worker,
                          struct error *err)
{
    struct bytes picked = { 0 };
    size_t overflowed = 0;
    bool ok = pick_exact(run, table, worker, &picked, err);

    for (size_t i = 0; ok && i < BYTES_COUNT(&picked, struct picked_score); i++) {
        const struct picked_score found = BYTES_ITEMS(&picked, struct picked_score)[i];
        const size_t query = run->table_query + found.query;
        const uint32_t span = run->listed_indexes.size
                                  ? BYTES_ITEMS(&run->listed_indexes, uint32_t)[found.span]
                                  : (uint32_t)(run->table.spans - run->job.part->spans) + found.span;

        if (found.score <= table->highest) {
            best_hits_offer(&run->best[query],
                            (struct scan_hit){ span, (int32_t)((int64_t)found.score - run->table.bias) });
            continue;
        }
        run->waiting[query].bits = run->table.bits;
        bytes_append(&run->waiting[query].spans, &span, sizeof span);
        ok = bytes_check(&run->waiting[query].spans, err);
        overflowed++;
    }
    /* Lanes twice as wide take twice as long, so beyond a half the narrow table is a loss. */
    if (!run->listed_indexes.size && 2 * overflowed > table->query_count * table->span_count)
        atomic_store(&run->job.hints->least_bits, 2 * run->table.bits);
    bytes_free(&picked);
    return ok;
}

static bool collect_scores(struct scan_run *run, struct worker *worker, struct error *err)
{
    const struct scan_family *family = scan_family_of(worker_device(worker));
    struct scan_pass *whole = &run->table;
    const struct score_table table = { whole->scores, whole->query_count, whole->span_count,
                                       whole->is_screen ? family->highest_bound(whole)
                                                        : family->highest_exact(whole->scoring, whole->bits),
                                       whole->bias };

    if (!whole->is_screen)
        return collect_exact(run, &table, worker, err);
    if (!worker_finish(worker, err))
        return false;
    whole->scores = NULL;

    struct scan_job job = run->job;
    job.queries = whole->queries;
    job.query_count = whole->query_count;
    run->verification =
        verification_create(&job, &table, run->listed_indexes.size ? 0 : (size_t)(whole->spans - job.part->spans),
                            run->best + run->table_query, err);
    if (run->verification)
        verification_use_list(run->verification, &run->listed_indexes);
    return run->verification != NULL;
}

static bool advance_table(struct scan_run *run, struct worker *worker, struct error *err)
{
    const size_t mark = worker_mark(worker), pass_end = run->pass.first_score + run->pass.span_count;

    if (!pass_letters_bind(&run->letters, &run->pass, &run->job, run->listed_indexes.size > 0, worker, err))
        return false;
    const enum step step = scan_family_of(worker_device(worker))->launch(&run->pass, worker, err);
    const bool is_full = step == STEP_DONE && pass_end == run->table.span_count;
    if (step == STEP_FAILED || !(is_full ? collect_scores(run, worker, err) : worker_finish(worker, err)))
        return false;
    worker_rewind(worker, mark);
    if (is_full) {
        end_table(run);
    } else if (step == STEP_DONE) {
        end_pass(run);
        begin_pass(run, pass_end, worker_device(worker));
    }
    return true;
}

static bool advance_verification(struct scan_run *run, struct worker *worker, double deadline, struct error *err)
{
    const enum step step = verification_step(run->verification, worker, deadline, err);

    if (step == STEP_DONE) {
        for (uint32_t query, span; verification_next_left(run->verification, &query, &span);) {
            run->waiting[query].bits = 0;
            bytes_append(&run->waiting[query].spans, &span, sizeof span);
            if (!bytes_check(&run->waiting[query].spans, err))
                return false;
        }
        if (run->is_unscanned)
            run->unscanned_cells = verification_computed_cells(run->verification);
        else if (!run->skipping)
            verification_record(run->verification, screen_record_on(&run->job, worker_device(worker)));
        verification_destroy(run->verification);
        run->verification = NULL;
    }
    return step != STEP_FAILED;
}

static bool finish_hits(struct scan_run *run, struct error *err)
{
    for (size_t query = 0; query < run->job.query_count; query++) {
        if (!bytes_check(&run->best[query].hits, err))
            return false;
        best_hits_prune(&run->best[query]);
    }
    return true;
}

static int compare_by_span(const void *left, const void *right)
{
    const struct picked_score *a = left, *b = right;

    return a->span != b->span ? COMPARE(a->span, b->span) : COMPARE(a->query, b->query);
}

/* Hands the waiting spans that are too few for tables to the pairwise engine. */
static bool align_short_lists(struct scan_run *run, const struct device *device, struct error *err)
{
    const size_t least_chosen = scan_takes_lists(&run->job, device) ? LEAST_CHOSEN_SPANS : SIZE_MAX;
    struct bytes pairs = { 0 };

    for (uint32_t query = 0; query < run->job.query_count; query++) {
        struct waiting_spans *waiting = &run->waiting[query];
        const size_t count = BYTES_COUNT(&waiting->spans, uint32_t);

        if (count >= (waiting->bits ? LEAST_OVERFLOWED_SPANS : least_chosen))
            continue;
        for (size_t i = 0; i < count; i++)
            bytes_append(&pairs, &(struct picked_score){ query, BYTES_ITEMS(&waiting->spans, uint32_t)[i], 1 },
                         sizeof(struct picked_score));
        bytes_free(&waiting->spans);
    }
    if (pairs.size && !pairs.failed)
        qsort(pairs.data, BYTES_COUNT(&pairs, struct picked_score), sizeof(struct picked_score), compare_by_span);
    return (!pairs.size && !pairs.failed) ||
           (run->verification = verification_of_pairs(&run->job, &pairs, run->best, err));
}

static bool advance_skipping(struct scan_run *run, struct worker *worker, struct error *err)
{
    const enum step step = skipping_step(run->skipping, worker, err);

    run->next_span = skipping_spans_done(run->skipping);
    for (size_t query = 0; step != STEP_FAILED && query < run->job.query_count; query++) {
        struct bytes *chosen = skipping_chosen(run->skipping, query);

        run->waiting[query] = (struct waiting_spans){ *chosen, 0 };
        *chosen = (struct bytes){ 0 };
    }
    return step != STEP_FAILED;
}

static bool begin_run(struct scan_run *run, const struct device *device, struct error *err)
{
    const struct scan_job *job = &run->job;
    const bool may_choose = !job->hints->stays_straight && !job->is_turned;
    const bool prefers_pairs = may_choose && is_faster_in_pairs(job, device);

    run->has_begun = true;
    if (may_choose && !prefers_pairs && turning_pays(job, device))
        return (run->turning = turning_create(job, run->best, err)) != NULL;
    if (prefers_pairs || !suits_kernels(run)) {
        run->is_unscanned = true;
        run->next_span = job->span_count;
        return (run->verification = verification_create(job, NULL, job->first_span, run->best, err));
    }
    const bool skips =
        job->skipping.keep && (device->is_cpu || run->rows >= LEAST_SKIPPING_ROWS_ON_GPU || job->hints->skips_always);

    return !skips || (run->skipping = skipping_create(job, run->best, err));
}

enum step scan_run_step(struct scan_run *run, struct worker *worker, double deadline, struct error *err)
{
    if (!run->has_begun && !begin_run(run, worker_device(worker), err))
        return STEP_FAILED;
    if (run->turning) {
        const enum step step = turning_step(run->turning, worker, deadline, err);

        return step != STEP_DONE || finish_hits(run, err) ? step : STEP_FAILED;
    }
    for (bool is_first = true;; is_first = false) {
        if (!run->has_table && !run->verification && !align_short_lists(run, worker_device(worker), err))
            return STEP_FAILED;
        if (!run->has_table && !run->verification && !begin_table(run, worker, err))
            return STEP_FAILED;
        if (!run->has_table && !run->verification && run->next_span == run->job.span_count)
            return finish_hits(run, err) ? STEP_DONE : STEP_FAILED;
        if (!is_first && clock_seconds() >= deadline)
            return STEP_PAUSED;
        run->pass.is_hurried = worker_is_hurried(worker);
        if (!(run->has_table      ? advance_table(run, worker, err)
              : run->verification ? advance_verification(run, worker, deadline, err)
                                  : advance_skipping(run, worker, err)))
            return STEP_FAILED;
    }
}

uint64_t scan_run_memory(const struct scan_run *run)
{
    uint64_t bytes = 0, largest = 0;

    for (size_t query = 0; query < run->job.query_count; query++) {
        bytes += run->best[query].hits.size;
        largest = MAX(largest, run->best[query].hits.size);
    }
    return bytes + largest + (run->skipping ? skipping_memory(run->skipping) : 0) +
           (run->turning ? turning_memory(run->turning) : 0);
}

double scan_run_progress(const struct scan_run *run)
{
    const struct scan_job *job = &run->job;
    const double start = (double)span_part_letters_before(job->part, job->first_span);
    double done = (double)span_part_letters_before(job->part, job->first_span + run->next_span);

    if (run->turning)
        return turning_progress(run->turning);
    if (run->is_unscanned)
        return run->verification ? verification_progress(run->verification) : 1;
    if (run->has_table && !run->listed_indexes.size) {
        const size_t first = (size_t)(run->pass.spans - job->part->spans);

        done = (double)span_part_letters_before(job->part, first);
        done += ((double)span_part_letters_before(job->part, first + run->pass.span_count) - done) *
                (double)run->pass.rows_done / (double)run->rows;
    }
    return (done - start) / ((double)span_part_letters_before(job->part, job->first_span + job->span_count) - start);
}

const struct scan_hit *scan_run_hits(const struct scan_run *run, size_t query, size_t *count)
{
    *count = BYTES_COUNT(&run->best[query].hits, struct scan_hit);
    return BYTES_ITEMS(&run->best[query].hits, struct scan_hit);
}

int32_t scan_run_bound(const struct scan_run *run, size_t query)
{
    const struct best_hits *best = &run->best[query];
    const int64_t skipped = run->skipping ? skipping_bound(run->skipping, query) : INT64_MIN;
    const int64_t bound = MAX(skipped, best->least_score - 1);

    return bound < run->job.queries[query].least_score ||
                   BYTES_COUNT(&best->hits, struct scan_hit) == run->job.span_count
               ? INT32_MIN
               : (int32_t)bound;
}

double scan_run_cells(const struct scan_run *run)
{
    const struct scan_job *job = &run->job;

    if (run->is_unscanned)
        return run->unscanned_cells;
    return run->skipping
               ? skipping_cells(run->skipping)
               : (double)run->rows * (double)(span_part_letters_before(job->part, job->first_span + job->span_count) -
                                              span_part_letters_before(job->part, job->first_span));
}
