#include "engines/scan/turning.h"

#include <stdlib.h>

#include "base/clock.h"

/* More spans fill a CPU's lanes, and may be screened. */
#define MOST_SPANS_ON_CPU 1024
/* One thread may have to sweep all of a span's rows. */
#define LONGEST_SPAN 65536
/* The queries are copied, and every pair's score goes to the host. */
#define LEAST_GAIN 1.4
#define SPANS_AT_ONCE 64
#define GPU_SPANS_PER_UNIT 48

struct turning {
    const struct scan_job *job;
    struct best_hits *best;
    struct scoring scoring;
    struct sequence_set *queries; /* On their strands. */
    struct scan_job turned;
    struct scan_query spans[SPANS_AT_ONCE];
    size_t spans_done;
    struct scan_run *run;
};

/* The columns that lanes must sweep for sequences that come longest first. */
struct sweep_length {
    uint64_t letters, longest;
    uint64_t in_batches; /* The sum over batches of a CPU's lanes, each as long as its longest. */
    size_t count;
};

static void add_sequence(struct sweep_length *length, uint32_t letters, const struct device *device)
{
    length->in_batches += length->count++ % device->vector_bytes ? 0 : letters;
    length->letters += letters;
    length->longest = MAX(length->longest, letters);
}

/* A GPU gives its longest spans a whole warp, which is about three times as fast. */
static double columns_of(struct sweep_length length, const struct device *device)
{
    return (
        double)(device->family == FAMILY_CPU
                    ? length.in_batches
                    : MAX(length.longest / 3, length.letters / ((uint64_t)GPU_SPANS_PER_UNIT * device->compute_units)));
}

static bool can_turn(const struct scan_job *job)
{
    if (job->queries->scores || job->skipping.keep || job->part->spans[job->first_span].length > LONGEST_SPAN ||
        (job->part->has_windows && job->mode != MODE_LOCAL && job->mode != MODE_SEMIGLOBAL))
        return false;
    for (const struct scan_query *query = job->queries; query < job->queries + job->query_count; query++)
        if (!spans_keep_whole(job->targets, query->length) ||
            alignment_mode_on_strand(job->mode, query->is_reverse) != job->mode)
            return false;
    return true;
}

bool turning_pays(const struct scan_job *job, const struct device *device)
{
    const size_t most_spans = MAX(MOST_SPANS_ON_CPU, device->is_cpu ? 0 : GPU_SPANS_PER_UNIT * device->compute_units);
    struct sweep_length queries = { 0 }, spans = { 0 };

    if (job->query_count < SCAN_MANY_QUERIES || job->span_count > most_spans || !can_turn(job))
        return false;
    for (size_t i = 0; i < job->query_count; i++)
        add_sequence(&queries, job->queries[i].length, device);
    for (size_t i = 0; i < job->span_count; i++)
        add_sequence(&spans, job->part->spans[job->first_span + i].length, device);
    return LEAST_GAIN * (double)spans.letters * columns_of(queries, device) <
           (double)queries.letters * columns_of(spans, device);
}

static struct sequence_set *set_of_queries(const struct scan_job *job, struct error *err)
{
    struct sequence_set view = { .type = job->targets->type, .count = job->query_count };

    for (size_t i = 0; i < job->query_count; i++) {
        view.letter_count += job->queries[i].length;
        view.longest = MAX(view.longest, job->queries[i].length);
    }
    uint64_t *starts = allocate(1, (view.count + 1) * sizeof *starts + view.letter_count + SEQUENCE_SET_SLACK, err);
    if (!starts)
        return NULL;

    uint8_t *letters = (uint8_t *)(starts + view.count + 1);
    for (size_t i = 0; i < job->query_count; i++) {
        const struct scan_query *query = &job->queries[i];

        for (uint32_t row = 0; row < query->length; row++)
            letters[starts[i] + row] = scan_query_letter(query, row);
        starts[i + 1] = starts[i] + query->length;
    }
    view.starts = starts;
    view.letters = letters;
    return sequence_set_create(&view, free, starts, err);
}

struct turning *turning_create(const struct scan_job *job, struct best_hits *best, struct error *err)
{
    struct turning *turning = allocate(1, sizeof *turning, err);
    const struct span_layout *layout;

    if (!turning || !(turning->queries = set_of_queries(job, err)) ||
        !(layout = spans_of_short_targets(turning->queries, err))) {
        turning_destroy(turning);
        return NULL;
    }
    turning->job = job;
    turning->best = best;
    turning->scoring = *job->scoring;
    for (size_t query = 0; query < SCORING_ROW; query++)
        for (size_t target = 0; target < SCORING_ROW; target++)
            turning->scoring.substitution[target][query] = job->scoring->substitution[query][target];
    turning->turned = (struct scan_job){ .scoring = &turning->scoring,
                                         .mode = alignment_mode_transposed(job->mode),
                                         .queries = turning->spans,
                                         .targets = turning->queries,
                                         .part = layout->parts,
                                         .span_count = job->query_count,
                                         .keep = SIZE_MAX,
                                         .likely_hits = job->likely_hits,
                                         .hints = job->hints,
                                         .is_turned = true };
    return turning;
}

void turning_destroy(struct turning *turning)
{
    if (!turning)
        return;
    scan_run_destroy(turning->run);
    sequence_set_release(turning->queries);
    free(turning);
}

static bool begin_spans(struct turning *turning, struct error *err)
{
    const struct scan_job *job = turning->job;
    const struct span *spans = job->part->spans + job->first_span + turning->spans_done;
    int64_t least = INT32_MAX;

    for (size_t query = 0; query < job->query_count; query++)
        least = MIN(least, turning->best[query].least_score);
    turning->turned.query_count = MIN(job->span_count - turning->spans_done, SPANS_AT_ONCE);
    for (size_t i = 0; i < turning->turned.query_count; i++)
        turning->spans[i] =
            (struct scan_query){ job->part->letters + spans[i].offset, spans[i].length, .least_score = (int32_t)least };
    return (turning->run = scan_run_create(&turning->turned, err)) != NULL;
}

static void collect_spans(struct turning *turning)
{
    for (size_t i = 0; i < turning->turned.query_count; i++) {
        const uint32_t span = (uint32_t)(turning->job->first_span + turning->spans_done++);
        size_t count;
        const struct scan_hit *hits = scan_run_hits(turning->run, i, &count);

        for (const struct scan_hit *hit = hits; hit < hits + count; hit++)
            best_hits_offer(&turning->best[turning->turned.part->targets[hit->span]],
                            (struct scan_hit){ span, hit->score });
    }
    scan_run_destroy(turning->run);
    turning->run = NULL;
}

enum step turning_step(struct turning *turning, struct worker *worker, double deadline, struct error *err)
{
    do {
        if (!turning->run && !begin_spans(turning, err))
            return STEP_FAILED;

        const enum step step = scan_run_step(turning->run, worker, deadline, err);
        if (step != STEP_DONE)
            return step;
        collect_spans(turning);
    } while (turning->spans_done < turning->job->span_count && clock_seconds() < deadline);
    return turning->spans_done < turning->job->span_count ? STEP_PAUSED : STEP_DONE;
}

double turning_progress(const struct turning *turning)
{
    const double running = turning->run ? scan_run_progress(turning->run) * (double)turning->turned.query_count : 0;

    return ((double)turning->spans_done + running) / (double)turning->job->span_count;
}

uint64_t turning_memory(const struct turning *turning)
{
    return turning->queries->letter_count + (turning->run ? scan_run_memory(turning->run) : 0);
}
