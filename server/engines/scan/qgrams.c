/* The host's side of kernels/scan/qgrams.cl. */
#include "engines/scan/qgrams.h"

#include <stdlib.h>

#include "engines/scan/letters.h"
#include "kernels/scan/layout.h"

#define LEAST_Q 4
/* Bounds are tightest where a span holds a third of all q-grams at most. */
#define ROWS_PER_TEN_LETTERS 25
/* Of the absent q-grams that a span without kinship has on average. */
#define KINSHIP_SHARE 0.8
#define MOST_COUNT_BYTES ((size_t)16 << 20)
#define MOST_TABLE_BYTES ((uint64_t)256 << 20)
/* Letters to mark and q-grams to look up, for each compute unit: about 5 ms of a CPU's core. */
#define LAUNCH_STEPS 2000000
#define GROUP_SIZE 64
#define WORDS (QGRAM_GROUP / 64)

struct qgram_query {
    int64_t perfect_score;
    uint32_t qgram_count; /* Of bases only. */
};

struct qgram_bounds {
    const struct scan_job *job;
    int64_t loss;
    uint32_t q, plane_count;
    struct bytes qgrams, starts; /* uint32_t, as count_absent() takes them. */
    struct buffer *qgram_buffer, *start_buffer;
    size_t first_span, span_count, spans_done;
    struct bytes counts; /* As count_absent() gives them. */
    struct qgram_query queries[];
};

/* What a letter adds to the perfect score. */
static int32_t best_pair(const struct scoring *scoring, uint8_t code)
{
    int32_t best = 0;

    for (size_t other = 0; other < LETTER_CODES; other++)
        best = MAX(best, scoring->substitution[code][other]);
    return best;
}

static int64_t least_best_pair(const struct scoring *scoring)
{
    int32_t least = INT32_MAX;

    for (const char *base = "ACGTU"; *base; base++)
        least = MIN(least, best_pair(scoring, letter_code((uint8_t)*base)));
    return least;
}

/* A gap in the query costs its opening. A gap in the target also forgoes the pairs of its letters: with two letters it
 * may reach a second q-gram, and with each q more another. The ends of the query are dealt with in add_query(). */
int32_t qgram_loss(const struct scoring *scoring)
{
    const int64_t pair = least_best_pair(scoring);
    int64_t loss = MIN(MIN(scoring->gap_open, (scoring_gap_cost(scoring, 2) + 2 * pair) / 2), LEAST_Q * pair);

    if (scoring->alphabet != SEQUENCE_DNA)
        return 0;
    for (const char *base = "ACGTU"; *base; base++) {
        const uint8_t code = letter_code((uint8_t)*base);

        for (uint8_t other = 1; other < LETTER_CODES; other++)
            if (scoring->letter_codes & CODE_BIT(other) && dna_code(other) != dna_code(code))
                loss = MIN(loss, (int64_t)best_pair(scoring, code) - scoring->substitution[code][other]);
    }
    return (int32_t)MAX(loss, 0);
}

/* An alignment that leaves out one letter of the first or last q-gram must forgo a whole loss, so the q-grams keep away
 * from the query's ends. */
static void add_query(struct qgram_bounds *bounds, size_t index, const int32_t best_pairs[LETTER_CODES])
{
    const struct scan_query *query = &bounds->job->queries[index];
    const int64_t kept_away = bounds->loss - least_best_pair(bounds->job->scoring);
    const uint32_t q = bounds->q, most_rows = q * ((1u << MOST_QGRAM_PLANES) - 1);
    struct qgram_query *own = &bounds->queries[index];
    uint32_t qgram = 0, run = 0, added = 0;
    int64_t before = 0;

    for (uint32_t row = 0; row < query->length; row++)
        own->perfect_score += best_pairs[scan_query_code(query, row)];
    for (uint32_t row = 0; row < MIN(query->length, most_rows); row++) {
        const uint8_t code = scan_query_code(query, row);

        run = QGRAM_IS_BASE(code) && before >= kept_away ? run + 1 : 0;
        before += best_pairs[code];
        qgram = (qgram << 2 | QGRAM_DIGIT(code)) & ((1u << 2 * q) - 1);
        if (own->perfect_score - before < kept_away)
            break;
        own->qgram_count += run >= q;
        if (own->qgram_count) {
            bytes_append(&bounds->qgrams, &(uint32_t){ run >= q ? qgram : NO_QGRAM }, sizeof(uint32_t));
            added++;
        }
    }
    for (; added % q; added++)
        bytes_append(&bounds->qgrams, &(uint32_t){ NO_QGRAM }, sizeof(uint32_t));
    while (added / q >> bounds->plane_count)
        bounds->plane_count++;
    bytes_append(&bounds->starts, &(uint32_t){ (uint32_t)BYTES_COUNT(&bounds->qgrams, uint32_t) }, sizeof(uint32_t));
}

struct qgram_bounds *qgram_bounds_create(const struct scan_job *job, struct error *err)
{
    struct qgram_bounds *bounds = allocate(1, sizeof *bounds + job->query_count * sizeof *bounds->queries, err);
    const uint64_t length = job->part->spans[job->first_span + job->span_count / 2].length;
    int32_t best_pairs[LETTER_CODES];

    if (!bounds)
        return NULL;
    *bounds = (struct qgram_bounds){ job, qgram_loss(job->scoring), LEAST_Q, .plane_count = 1 };
    while (bounds->q < MOST_Q && (uint64_t)10 << 2 * bounds->q < ROWS_PER_TEN_LETTERS * length)
        bounds->q++;
    for (uint8_t code = 0; code < LETTER_CODES; code++)
        best_pairs[code] = best_pair(job->scoring, code);
    bytes_append(&bounds->starts, &(uint32_t){ 0 }, sizeof(uint32_t));
    for (size_t index = 0; index < job->query_count; index++)
        add_query(bounds, index, best_pairs);
    if (bytes_check(&bounds->qgrams, err) && bytes_check(&bounds->starts, err))
        return bounds;
    qgram_bounds_destroy(bounds);
    return NULL;
}

void qgram_bounds_destroy(struct qgram_bounds *bounds)
{
    if (!bounds)
        return;
    buffer_release(bounds->qgram_buffer);
    buffer_release(bounds->start_buffer);
    bytes_free(&bounds->qgrams);
    bytes_free(&bounds->starts);
    bytes_free(&bounds->counts);
    free(bounds);
}

static size_t count_bytes_of_group(const struct qgram_bounds *bounds)
{
    return bounds->job->query_count * bounds->plane_count * QGRAM_GROUP / 8;
}

size_t qgram_bounds_begin(struct qgram_bounds *bounds, size_t first, size_t count)
{
    bounds->first_span = first;
    bounds->spans_done = bounds->counts.size = 0;
    return bounds->span_count = MIN(count, QGRAM_GROUP * MAX(MOST_COUNT_BYTES / count_bytes_of_group(bounds), 1));
}

uint64_t qgram_bounds_memory(const struct qgram_bounds *bounds)
{
    return bounds->counts.capacity + 2 * bounds->qgrams.size;
}

static bool upload(struct buffer **buffer, const struct bytes *content, struct worker *worker, struct error *err)
{
    void *staged = (*buffer = buffer_create(worker, content->size, err)) ? buffer_stage(worker, *buffer, err) : NULL;

    if (staged && content->size)
        memcpy(staged, content->data, content->size);
    return staged && buffer_send(worker, *buffer, content->size, err);
}

static size_t table_bytes_of_group(const struct qgram_bounds *bounds)
{
    return ((size_t)QGRAM_GROUP / 8) << 2 * bounds->q;
}

/* The spans of the next launch. */
static struct scan_pass next_pass(const struct qgram_bounds *bounds, const struct device *device)
{
    const struct span *spans = bounds->job->part->spans + bounds->first_span + bounds->spans_done;
    const uint64_t letters = (uint64_t)QGRAM_GROUP * spans[0].length,
                   streamed = scan_streamed_letters(device, bounds->job->targets);
    const uint64_t steps = letters + BYTES_COUNT(&bounds->qgrams, uint32_t);
    uint64_t groups = device->compute_units * MAX(LAUNCH_STEPS / steps, 1);

    groups = MIN(groups, MIN(MOST_TABLE_BYTES, device->max_buffer_bytes / 2) / table_bytes_of_group(bounds));
    groups = streamed ? MIN(groups, streamed / letters) : groups;
    return (struct scan_pass){ .spans = spans,
                               .span_count =
                                   MIN(MAX(groups, 1) * QGRAM_GROUP, bounds->span_count - bounds->spans_done) };
}

static bool count_absent(struct qgram_bounds *bounds, const struct scan_pass *pass, struct worker *worker,
                         struct error *err)
{
    const bool is_wide = worker_device(worker)->family == FAMILY_CPU;
    const char *options = is_wide ? "-DWIDE=1" : "-DWIDE=0";
    const size_t groups = divide_up(pass->span_count, QGRAM_GROUP), size = groups * count_bytes_of_group(bounds);
    const size_t group_size = device_group_size(worker_device(worker), GROUP_SIZE);
    const size_t counters = groups * bounds->job->query_count * (is_wide ? 1 : QGRAM_GROUP / 32);
    struct buffer *tables = scratch_zeroed(worker, groups * table_bytes_of_group(bounds), err);
    struct buffer *counts = tables ? scratch_take(worker, size, err) : NULL;
    const struct argument marking[] = { ARG_BUFFER(pass->letters),
                                        ARG_BUFFER(pass->span_buffer),
                                        ARG_VALUE(uint32_t, pass->first_span),
                                        ARG_VALUE(uint32_t, pass->span_count),
                                        ARG_VALUE(uint32_t, bounds->q),
                                        ARG_BUFFER(tables) };
    const struct argument counting[] = { ARG_BUFFER(tables),
                                         ARG_BUFFER(bounds->qgram_buffer),
                                         ARG_BUFFER(bounds->start_buffer),
                                         ARG_VALUE(uint32_t, bounds->job->query_count),
                                         ARG_VALUE(uint32_t, groups),
                                         ARG_VALUE(uint32_t, bounds->q),
                                         ARG_VALUE(uint32_t, bounds->plane_count),
                                         ARG_BUFFER(counts) };
    const void *fetched;

    if (!counts ||
        !worker_launch(worker, &(struct kernel_name){ "scan/qgrams.cl", "mark_qgrams", options },
                       is_wide ? groups : divide_up(pass->span_count * QGRAM_PIECES, group_size),
                       is_wide ? 1 : group_size, marking, COUNT_OF(marking), err) ||
        !worker_launch(worker, &(struct kernel_name){ "scan/qgrams.cl", "count_absent", options },
                       divide_up(counters, group_size), group_size, counting, COUNT_OF(counting), err) ||
        !(fetched = buffer_fetch(worker, counts, size, err)))
        return false;
    bytes_append(&bounds->counts, fetched, size);
    return bytes_check(&bounds->counts, err);
}

enum step qgram_bounds_step(struct qgram_bounds *bounds, struct worker *worker, struct error *err)
{
    const size_t mark = worker_mark(worker);
    struct scan_pass pass = next_pass(bounds, worker_device(worker));
    struct pass_letters letters = { 0 };
    const bool ok = (bounds->start_buffer || (upload(&bounds->qgram_buffer, &bounds->qgrams, worker, err) &&
                                              upload(&bounds->start_buffer, &bounds->starts, worker, err))) &&
                    pass_letters_bind(&letters, &pass, bounds->job, false, worker, err) &&
                    count_absent(bounds, &pass, worker, err);

    worker_rewind(worker, mark);
    pass_letters_clear(&letters);
    bounds->spans_done += pass.span_count;
    return !ok ? STEP_FAILED : bounds->spans_done < bounds->span_count ? STEP_PAUSED : STEP_DONE;
}

int64_t qgram_perfect_score(const struct qgram_bounds *bounds, size_t query)
{
    return bounds->queries[query].perfect_score;
}

/* A span without kinship passes over half a letter, on average, between one absent q-gram and the next. */
int64_t qgram_kinship_score(const struct qgram_bounds *bounds, size_t query)
{
    const double absent = (bounds->queries[query].qgram_count + bounds->q - 1) / (bounds->q + 0.5);

    return bounds->queries[query].perfect_score - bounds->loss * (int64_t)(KINSHIP_SHARE * absent);
}

/* A bit for each of the 64 spans from `64 * word` that has fewer absent q-grams than the limit. */
static uint64_t spans_under(const struct qgram_bounds *bounds, size_t query, size_t word, int64_t absent_limit)
{
    const uint64_t *planes = BYTES_ITEMS(&bounds->counts, uint64_t) +
                             (word / WORDS * bounds->job->query_count + query) * bounds->plane_count * WORDS +
                             word % WORDS;
    const size_t left = bounds->span_count - 64 * word;
    uint64_t under = 0;

    for (size_t plane = 0; plane < bounds->plane_count; plane++)
        under = absent_limit >> plane & 1 ? under | ~planes[plane * WORDS] : under & ~planes[plane * WORDS];
    return (absent_limit >> bounds->plane_count ? UINT64_MAX : under) &
           (left < 64 ? ((uint64_t)1 << left) - 1 : UINT64_MAX);
}

/* A span's bound is `score` or more if it has fewer absent q-grams than this. */
static int64_t absent_limit_of(const struct qgram_bounds *bounds, size_t query, int64_t score)
{
    const int64_t perfect = bounds->queries[query].perfect_score;

    return score > perfect ? 0 : (perfect - score) / bounds->loss + 1;
}

static size_t count_under(const struct qgram_bounds *bounds, size_t query, int64_t absent_limit)
{
    size_t count = 0;

    for (size_t word = 0; 64 * word < bounds->span_count; word++) {
        const uint64_t spans = spans_under(bounds, query, word, absent_limit);

        count += spans ? (size_t)__builtin_popcountll(spans) : 0;
    }
    return count;
}

size_t qgram_bounds_count(const struct qgram_bounds *bounds, size_t query, int64_t least)
{
    return count_under(bounds, query, absent_limit_of(bounds, query, least));
}

void qgram_bounds_list(const struct qgram_bounds *bounds, size_t query, int64_t least, int64_t below,
                       struct bytes *spans)
{
    const int64_t limit = absent_limit_of(bounds, query, least), done = absent_limit_of(bounds, query, below);

    for (size_t word = 0; limit > done && 64 * word < bounds->span_count; word++) {
        uint64_t rest = spans_under(bounds, query, word, limit);

        for (rest &= rest ? ~spans_under(bounds, query, word, done) : 0; rest; rest &= rest - 1)
            bytes_append(spans, &(uint32_t){ (uint32_t)(bounds->first_span + 64 * word) + __builtin_ctzll(rest) },
                         sizeof(uint32_t));
    }
}

int64_t qgram_bounds_highest(const struct qgram_bounds *bounds, size_t query, int64_t below)
{
    const int64_t done = absent_limit_of(bounds, query, below), none = (int64_t)1 << bounds->plane_count;
    int64_t fewest = none;

    for (size_t word = 0; fewest > done && 64 * word < bounds->span_count; word++) {
        const uint64_t left = ~spans_under(bounds, query, word, done);

        while (spans_under(bounds, query, word, fewest) & left)
            fewest--;
    }
    return fewest == none ? INT64_MIN : bounds->queries[query].perfect_score - bounds->loss * fewest;
}
